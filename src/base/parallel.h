#ifndef SR_BASE_PARALLEL_H
#define SR_BASE_PARALLEL_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { SR_MAX_CORES = 256 };

/** The cores that this process may use, up to SR_MAX_CORES. */
unsigned sr_core_count(void);

/** Tasks 0 to `count - 1`, which are begun in that order. A zeroed one is finished. */
typedef struct sr_tasks {
    void (*run)(void *context, size_t index);
    void *context;
    size_t count;
    _Atomic size_t next;
    size_t thread_count;
    pthread_t threads[SR_MAX_CORES];
} sr_tasks;

/** Sets up to `helpers` threads to work on them, and returns at once. */
void sr_tasks_start(sr_tasks *tasks, unsigned helpers);

/** Runs the next task on this thread. False if all have been begun. */
bool sr_tasks_help(sr_tasks *tasks);

/** Helps, and waits until all are done. */
void sr_tasks_finish(sr_tasks *tasks);

#endif
