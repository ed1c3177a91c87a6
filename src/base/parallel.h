#ifndef SR_BASE_PARALLEL_H
#define SR_BASE_PARALLEL_H

#include <stddef.h>

enum { SR_MAX_THREADS = 8 };

/** The cores that this process may use, up to SR_MAX_THREADS. */
unsigned sr_parallel_width(void);

/** Runs tasks 0 to `count - 1`, begun in that order, on up to `width` threads, the caller's too. */
void sr_run_parallel(unsigned width, size_t count, void (*task)(void *context, size_t index),
                     void *context);

#endif
