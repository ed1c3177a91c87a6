#include "base/parallel.h"

#include "base/macros.h"

#include <sched.h>

unsigned sr_core_count(void)
{
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return (unsigned)SR_MIN(count, SR_MAX_CORES);
}

bool sr_tasks_help(sr_tasks *tasks)
{
    size_t index = atomic_fetch_add(&tasks->next, 1);
    if (index < tasks->count)
        tasks->run(tasks->context, index);
    return index < tasks->count;
}

static void *help_to_the_end(void *tasks)
{
    while (sr_tasks_help(tasks))
        continue;
    return NULL;
}

void sr_tasks_start(sr_tasks *tasks, unsigned helpers)
{
    atomic_store(&tasks->next, 0);
    while (tasks->thread_count < helpers &&
           pthread_create(&tasks->threads[tasks->thread_count], NULL, help_to_the_end, tasks) == 0)
        tasks->thread_count++;
}

void sr_tasks_finish(sr_tasks *tasks)
{
    help_to_the_end(tasks);
    while (tasks->thread_count > 0)
        pthread_join(tasks->threads[--tasks->thread_count], NULL);
}
