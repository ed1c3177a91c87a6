/**
 * How far a statistic of a name's calls moved between two sides, and how far noise could move it.
 */
#ifndef SR_ANALYZE_DIFF_SHIFT_H
#define SR_ANALYZE_DIFF_SHIFT_H

#include "analyze/diff/run.h"

typedef enum sr_side { SR_BEFORE, SR_AFTER, SR_SIDES } sr_side;

/** A percentile, from 1 to 99, or the mean. */
typedef unsigned sr_statistic;
enum { SR_MEAN = 0, SR_MEDIAN = 50 };

/** A name's calls on one side, from each run that has any. */
typedef struct sr_sampling {
    SR_VEC(sr_calls) runs;
    int64_t tick_ns;
} sr_sampling;

typedef struct sr_shift {
    double ns[SR_SIDES]; /* the statistic; 0 on a side without calls */
    double ratio;        /* after over before; NAN if a side has no calls */
    double noise;        /* a ratio within this factor of 1 means nothing; NAN: too few calls */
} sr_shift;

/** Room to work in, kept from name to name. A zeroed one is ready. */
typedef struct sr_shift_scratch {
    SR_VEC(int64_t) durations;
    SR_VEC(struct sr_level) levels[SR_SIDES];
    SR_VEC(double) logs;
} sr_shift_scratch;

/** Takes the warm-up off the samplings' runs. False: out of memory. */
bool sr_measure_shift(sr_sampling sides[SR_SIDES], sr_statistic statistic,
                      sr_shift_scratch *scratch, sr_shift *shift);

void sr_shift_scratch_release(sr_shift_scratch *scratch);

/** How many calls one run a side must have for its noise to be known. */
size_t sr_fewest_calls(sr_statistic statistic);

/** The sum of the durations, as it would be without rare stalls. */
double sr_usual_total_ns(sr_calls calls);

#endif
