/** What each thread keeps: a stack for each domain, and the sites of its latest messages. */
#ifndef SR_INJECT_NVTX_THREAD_H
#define SR_INJECT_NVTX_THREAD_H

#include "base/macros.h"
#include "inject/nvtx/registry.h"
#include "record/injected.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { NVTX_KEPT_PUSHES = 1 << 14, NVTX_KEPT_SITES = 64 };

/** A ring, so that a program which never pops costs no more memory, and still has its pushes. */
typedef struct nvtx_stack {
    size_t depth;
    sr_pushed pushes[NVTX_KEPT_PUSHES];
} nvtx_stack;

typedef struct nvtx_kept_site {
    sreel_site site;
    char message[128 - sizeof(sreel_site)];
} nvtx_kept_site;

/** It is mapped and not allocated, and never moves, so that a signal handler can use NVTX too. */
typedef struct nvtx_thread {
    nvtx_kept_site sites[NVTX_KEPT_SITES];
    atomic_bool is_using_site;
    uint32_t namings_seen;
    uint32_t last_domain;
    nvtx_stack *stacks[NVTX_MAX_DOMAINS];
} nvtx_thread;

extern SR_HIDDEN _Thread_local nvtx_thread *nvtx_self;
extern SR_HIDDEN _Atomic uint32_t nvtx_thread_namings;

/** Makes the thread's state if it has none, and takes a name that another thread has given it. */
nvtx_thread *nvtx_thread_catch_up(void);
nvtx_stack *nvtx_thread_add_stack(nvtx_thread *thread, uint32_t domain);

/** NULL if memory has run out. */
static inline nvtx_thread *nvtx_this_thread(void)
{
    nvtx_thread *thread = nvtx_self;
    uint32_t namings = atomic_load_explicit(&nvtx_thread_namings, memory_order_relaxed);
    return SR_LIKELY(thread && thread->namings_seen == namings) ? thread : nvtx_thread_catch_up();
}

/** Takes NULL, and gives it if memory has run out. */
static inline nvtx_stack *nvtx_stack_of(nvtx_thread *thread, const nvtx_domain *domain)
{
    uint32_t number = domain ? domain->number : 0;
    if (SR_UNLIKELY(!thread))
        return NULL;
    return SR_LIKELY(thread->stacks[number]) ? thread->stacks[number]
                                             : nvtx_thread_add_stack(thread, number);
}

/** `id` is a tid, or a pthread_t. Another thread gets its name when it next uses NVTX. */
void nvtx_name_thread(uint32_t id, const char *name);

#endif
