/** Where the time goes. Unfinished spans are left out. */
#ifndef SR_ANALYZE_SUMMARY_H
#define SR_ANALYZE_SUMMARY_H

#include "model/trace.h"

typedef enum sr_grouping { SR_BY_NAME, SR_BY_CATEGORY, SR_BY_THREAD } sr_grouping;

extern const char *const sr_grouping_names[];

bool sr_parse_grouping(const char *name, sr_grouping *grouping);

typedef struct sr_summary_row {
    uint32_t title; /* its number in `titles` */
    uint64_t count;
    int64_t total_ns;     /* by name, the plain sum; else the same as `outermost_ns` */
    int64_t self_ns;      /* less the time in children */
    int64_t outermost_ns; /* less the spans inside others of the row: recursion counts once */
    int64_t p50_ns;
    int64_t p99_ns;
    int64_t max_ns;
} sr_summary_row;

typedef struct sr_summary {
    SR_VEC(sr_summary_row) rows; /* the largest `outermost_ns` first */
    sr_interner titles;
    uint64_t spans;
    uint64_t unfinished;
    int64_t traced_ns; /* the time in any span, summed over tracks */
} sr_summary;

/** Unless `is_exact`, names are folded, and pseudo-spans are in no row. */
sreel_status sr_summarize(const sreel_trace *trace, sr_grouping grouping, bool is_exact,
                          sr_summary *summary, sreel_error *error);

/** Call it whether or not sr_summarize() failed. */
void sr_summary_release(sr_summary *summary);

static inline double sr_share(const sr_summary *summary, const sr_summary_row *row)
{
    return (double)row->outermost_ns / (double)SR_MAX(summary->traced_ns, 1);
}

#endif
