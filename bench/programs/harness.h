/*
 * What a contender gives the harness, which has main() and does all the timing:
 *
 *     span-CONTENDER THREADS SPANS_PER_THREAD [OUTPUT]
 *
 * A contender that fails says why, and exits.
 */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Gets ready to record. Not timed. `output` may be NULL. */
void contender_start(const char *output);

/** Records `count` spans around span_body(). Runs on every thread at once. */
void contender_record(uint64_t count);

/** Returns when the process has no work left to do on the spans. */
void contender_drain(void);

/** Costs nothing, but like real work it keeps the compiler from merging or hoisting the marks. */
static inline void span_body(void)
{
    __asm__ volatile("" ::: "memory");
}

#ifdef __cplusplus
}
#endif

#endif
