#include "base/parallel.h"

#include "base/macros.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

typedef struct work {
    void (*task)(void *context, size_t index);
    void *context;
    size_t count;
    _Atomic size_t next;
} work;

unsigned sr_parallel_width(void)
{
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return (unsigned)SR_MIN(count, SR_MAX_THREADS);
}

static void *do_work(void *argument)
{
    work *shared = argument;
    for (size_t index; (index = atomic_fetch_add(&shared->next, 1)) < shared->count;)
        shared->task(shared->context, index);
    return NULL;
}

void sr_run_parallel(unsigned width, size_t count, void (*task)(void *context, size_t index),
                     void *context)
{
    work shared = {task, context, count, 0};
    pthread_t threads[SR_MAX_THREADS];
    size_t started = 0;
    while (started + 1 < SR_MIN(width, count) &&
           pthread_create(&threads[started], NULL, do_work, &shared) == 0)
        started++;
    do_work(&shared);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}
