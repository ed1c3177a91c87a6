/** Turns a process's ticks into time, by straight lines between its clock pairs. */
#ifndef SR_READ_NATIVE_TIMELINE_H
#define SR_READ_NATIVE_TIMELINE_H

#include "format/frame.h"
#include "model/trace.h"

enum {
    SR_RATE_BITS = 48
};

/** One of those lines. It serves the ticks from `pair.ticks` for `length`. */
typedef struct sr_stretch {
    sr_clock_pair pair;
    uint64_t length;
    uint64_t rate; /* ns per tick, with SR_RATE_BITS after the point */
} sr_stretch;

typedef struct sr_timeline {
    SR_VEC(sr_clock_pair) pairs;
    int64_t offset_ns; /* from monotonic time to the trace's */
    sr_stretch current;
} sr_timeline;

/** Call it once all pairs are in; there must be one at least. */
void sr_timeline_prepare(sr_timeline *timeline);

void sr_timeline_seek(sr_timeline *timeline, uint64_t ticks);

static inline int64_t sr_timeline_from_monotonic(const sr_timeline *timeline, sr_int128 ns)
{
    return sr_clamp_time(ns + timeline->offset_ns);
}

static inline int64_t sr_timeline_at(sr_timeline *timeline, uint64_t ticks)
{
    const sr_stretch *stretch = &timeline->current;
    if (SR_UNLIKELY(ticks - stretch->pair.ticks >= stretch->length))
        sr_timeline_seek(timeline, ticks);
    sr_int128 elapsed = (sr_int128)(int64_t)(ticks - stretch->pair.ticks) * stretch->rate;
    return sr_timeline_from_monotonic(timeline, stretch->pair.ns + (elapsed >> SR_RATE_BITS));
}

#endif
