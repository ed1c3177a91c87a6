#include "analyze/figures/census.h"

sr_census sr_take_census(const sreel_trace *trace)
{
    sr_census own = {0};
    for (uint32_t t = 0; t < trace->tracks.count; t++) {
        const sr_track *track = &trace->tracks.items[t];
        for (uint32_t i = 0; i < track->spans.count; i++) {
            const sr_span *span = &track->spans.items[i];
            own.spans += sr_is_measured(span);
            if (span->is_unfinished && sr_is_innermost(&track->spans, i) &&
                track->kind != SR_ASYNC_TRACK && span->duration_ns > own.longest_unfinished_ns) {
                own.longest_unfinished_ns = span->duration_ns;
                own.longest_unfinished = (sr_span_ref){t, i};
            }
        }
    }
    return own;
}
