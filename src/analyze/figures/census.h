/** How much of a trace is in its figures. */
#ifndef SR_ANALYZE_FIGURES_CENSUS_H
#define SR_ANALYZE_FIGURES_CENSUS_H

#include "analyze/figures/scene.h"

typedef struct sr_census {
    uint64_t spans;                /* that are measured */
    int64_t longest_unfinished_ns; /* of those with nothing inside them */
    sr_span_ref longest_unfinished;
} sr_census;

sr_census sr_take_census(const sreel_trace *trace);

#endif
