/** What each thread keeps: a stack for each domain, and the sites of its latest messages. */
#ifndef SR_INJECT_NVTX_THREAD_H
#define SR_INJECT_NVTX_THREAD_H

#include "base/macros.h"
#include "inject/nvtx/registry.h"
#include "record/injected.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { SR_NVTX_KEPT_PUSHES = 1 << 14, SR_NVTX_KEPT_SITES = 64 };

/** A ring, so that a program which never pops costs no more memory, and still has its pushes. */
typedef struct sr_nvtx_stack {
    size_t depth;
    sr_pushed pushes[SR_NVTX_KEPT_PUSHES];
} sr_nvtx_stack;

typedef struct sr_nvtx_kept_site {
    sreel_site site;
    char message[128 - sizeof(sreel_site)];
} sr_nvtx_kept_site;

/** It is mapped and not allocated, and never moves, so that a signal handler can use NVTX too. */
typedef struct sr_nvtx_thread {
    sr_nvtx_kept_site sites[SR_NVTX_KEPT_SITES];
    atomic_bool is_using_site;
    uint32_t namings_seen;
    uint32_t last_domain;
    sr_nvtx_stack *stacks[SR_NVTX_MAX_DOMAINS];
} sr_nvtx_thread;

extern SR_HIDDEN _Thread_local sr_nvtx_thread *sr_nvtx_self;
extern SR_HIDDEN _Atomic uint32_t sr_nvtx_thread_namings;

/** Makes the thread's state if it has none, and takes a name that another thread has given it. */
sr_nvtx_thread *sr_nvtx_thread_catch_up(void);
sr_nvtx_stack *sr_nvtx_thread_add_stack(sr_nvtx_thread *thread, uint32_t domain);

/** NULL if memory has run out. */
static inline sr_nvtx_thread *sr_nvtx_this_thread(void)
{
    sr_nvtx_thread *thread = sr_nvtx_self;
    uint32_t namings = atomic_load_explicit(&sr_nvtx_thread_namings, memory_order_relaxed);
    return SR_LIKELY(thread && thread->namings_seen == namings) ? thread
                                                                : sr_nvtx_thread_catch_up();
}

/** Takes NULL, and gives it if memory has run out. */
static inline sr_nvtx_stack *sr_nvtx_stack_of(sr_nvtx_thread *thread, const nvtx_domain *domain)
{
    uint32_t number = domain ? domain->number : 0;
    if (SR_UNLIKELY(!thread))
        return NULL;
    return SR_LIKELY(thread->stacks[number]) ? thread->stacks[number]
                                             : sr_nvtx_thread_add_stack(thread, number);
}

/** `id` is a tid, or a pthread_t. Another thread gets its name when it next uses NVTX. */
void sr_nvtx_name_thread(uint32_t id, const char *name);

#endif
