#include "inject/nvtx/thread.h"

#include "base/pages.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

_Thread_local nvtx_thread *nvtx_self;
_Atomic uint32_t nvtx_thread_namings;

static pthread_key_t exit_key;
static bool has_exit_key;

static void on_thread_exit(void *argument)
{
    nvtx_thread *thread = argument;
    nvtx_thread_catch_up();
    nvtx_self = NULL;
    for (uint32_t domain = 0; domain <= thread->last_domain; domain++)
        sr_pages_unmap(thread->stacks[domain], sizeof(nvtx_stack));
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
    const nvtx_string *name = nvtx_registry_get(NVTX_THREAD_NAME, NULL, id);
    if (name) {
        sreel_set_thread_name(name->text);
        nvtx_registry_set(NVTX_THREAD_NAME, NULL, id, NULL); /* a later thread may have this id */
    }
}

nvtx_thread *nvtx_thread_catch_up(void)
{
    if (!nvtx_self && (nvtx_self = map(sizeof *nvtx_self)) && has_exit_key)
        pthread_setspecific(exit_key, nvtx_self);
    uint32_t namings = atomic_load(&nvtx_thread_namings);
    if (nvtx_self && nvtx_self->namings_seen != namings) {
        nvtx_self->namings_seen = namings;
        take_name(own_tid());
        take_name((uint32_t)pthread_self());
    }
    return nvtx_self;
}

nvtx_stack *nvtx_thread_add_stack(nvtx_thread *thread, uint32_t domain)
{
    thread->last_domain = SR_MAX(thread->last_domain, domain);
    return thread->stacks[domain] = map(sizeof(nvtx_stack));
}

void nvtx_name_thread(uint32_t id, const char *name)
{
    if (id == own_tid() || id == (uint32_t)pthread_self()) {
        sreel_set_thread_name(name);
    } else {
        nvtx_registry_set(NVTX_THREAD_NAME, NULL, id, nvtx_register_string(name));
        atomic_fetch_add(&nvtx_thread_namings, 1);
    }
}
