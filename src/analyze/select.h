#ifndef SR_ANALYZE_SELECT_H
#define SR_ANALYZE_SELECT_H

#include <stddef.h>
#include <stdint.h>

/** A percentile is the smallest value that so many percent of the values do not exceed. */
typedef struct sr_spread {
    int64_t p50, p99, max;
} sr_spread;

/** There must be a value, and none may be negative. Reorders them; takes linear time. */
sr_spread sr_spread_of(int64_t *values, size_t count);

/** Replaces each of `ranks`, which count from 0, with the value of that rank. Otherwise as above.
 */
void sr_select_ranks(int64_t *values, size_t count, int64_t *ranks, size_t rank_count);

/** None may be NaN. */
void sr_sort_doubles(double *values, size_t count);

/** Of an even count, the mean of the middle two. There must be a value. Sorts them. */
double sr_median(double *values, size_t count);

#endif
