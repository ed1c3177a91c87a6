/** The steps, and the calls of each large name outside steps, parted into slow and normal ones. */
#ifndef SR_ANALYZE_RULES_SPIKES_H
#define SR_ANALYZE_RULES_SPIKES_H

#include "analyze/rules/rules.h"

enum { SR_RARE_IS_ONE_IN = 10 };

typedef struct sr_series {
    uint32_t name;
    bool are_steps;
    sr_span_refs calls;
    int64_t run_ns; /* of all the threads that make them */
    int64_t total_ns, median_ns;
    sr_span_refs slow, normal; /* a slow one takes over twice the median */
    size_t in_between;         /* normal ones over 1.5 times it */
    int64_t excess_ns;         /* of the slow ones, over the median */
    sr_span_ref worst;
} sr_series;

typedef void sr_series_visitor(sreel_report *report, const sr_series *series, void *context);

/** Visits those that have a slow call: the steps first, and then the names by their time. */
void sr_each_spiky_series(sreel_report *report, sr_series_visitor *visit, void *context);

/** `steps`, or `calls of "name"`. */
const char *sr_series_title(sreel_report *report, const sr_series *series);

/**
 * From taking that time out. 0 if the calls overlap: a slow request need not hold up the others.
 */
double sr_series_gain(const sreel_report *report, const sr_series *series, int64_t saved_ns);

#endif
