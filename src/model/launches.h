/** Follows links from device work back to the host span that launched it. */
#ifndef SR_MODEL_LAUNCHES_H
#define SR_MODEL_LAUNCHES_H

#include "model/trace.h"

typedef struct sr_launch {
    int64_t link;
    int64_t start_ns;
    sr_span_ref span;
} sr_launch;

typedef struct sr_launches {
    const sreel_trace *trace;
    sr_string link_key;      /* SR_NONE if nothing is linked */
    SR_VEC(sr_launch) hosts; /* by link, the earliest first; free `hosts.items` */
} sr_launches;

/** False when memory runs out. */
bool sr_find_launches(sr_launches *launches, const sreel_trace *trace);

/** The first span on a host that has the link of `work`, a span on a stream; or SR_NO_SPAN. */
sr_span_ref sr_launch_of(const sr_launches *launches, sr_span_ref work);

#endif
