#include "inject/nvtx/thread.h"

#include "base/pages.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

_Thread_local sr_nvtx_thread *sr_nvtx_self;
_Atomic uint32_t sr_nvtx_thread_namings;

static pthread_key_t exit_key;
static bool has_exit_key;

static void on_thread_exit(void *argument)
{
    sr_nvtx_thread *thread = argument;
    sr_nvtx_thread_catch_up();
    sr_nvtx_self = NULL;
    for (uint32_t domain = 0; domain <= thread->last_domain; domain++)
        sr_pages_unmap(thread->stacks[domain], sizeof(sr_nvtx_stack));
    sr_pages_unmap(thread, sizeof *thread);
}

__attribute__((constructor)) static void on_load(void)
{
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

static void *map(size_t size)
{
    int saved_errno = errno;
    void *pages = sr_pages_map(size);
    errno = saved_errno;
    return pages;
}

static uint32_t own_tid(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

static void take_name(uint32_t id)
{
    const nvtx_string *name = sr_nvtx_registry_get(SR_NVTX_THREAD_NAME, NULL, id);
    if (name) {
        sreel_set_thread_name(name->text);
        sr_nvtx_registry_set(SR_NVTX_THREAD_NAME, NULL, id,
                             NULL); /* a later thread may have this id */
    }
}

sr_nvtx_thread *sr_nvtx_thread_catch_up(void)
{
    if (!sr_nvtx_self && (sr_nvtx_self = map(sizeof *sr_nvtx_self)) && has_exit_key)
        pthread_setspecific(exit_key, sr_nvtx_self);
    uint32_t namings = atomic_load(&sr_nvtx_thread_namings);
    if (sr_nvtx_self && sr_nvtx_self->namings_seen != namings) {
        sr_nvtx_self->namings_seen = namings;
        take_name(own_tid());
        take_name((uint32_t)pthread_self());
    }
    return sr_nvtx_self;
}

sr_nvtx_stack *sr_nvtx_thread_add_stack(sr_nvtx_thread *thread, uint32_t domain)
{
    thread->last_domain = SR_MAX(thread->last_domain, domain);
    return thread->stacks[domain] = map(sizeof(sr_nvtx_stack));
}

void sr_nvtx_name_thread(uint32_t id, const char *name)
{
    if (id == own_tid() || id == (uint32_t)pthread_self()) {
        sreel_set_thread_name(name);
    } else {
        sr_nvtx_registry_set(SR_NVTX_THREAD_NAME, NULL, id, sr_nvtx_register_string(name));
        atomic_fetch_add(&sr_nvtx_thread_namings, 1);
    }
}
