#ifndef SR_MODEL_NESTING_H
#define SR_MODEL_NESTING_H

#include "model/builder.h"

/** What nesting learns of the spans on its way through them. */
typedef struct sr_extent {
    int64_t start_ns;
    int64_t end_ns; /* not counting spans that are still open */
    uint64_t unfinished;
} sr_extent;

#define SR_NO_EXTENT ((sr_extent){INT64_MAX, INT64_MIN, 0})

/** Sorts a track's spans, gives them parents, and moves those that do not nest to new lanes. */
void sr_nest_track(sr_builder *builder, uint32_t track, sr_extent *extent);

#endif
