/* Records into the LTTng session that peers/lttng.sh sets up. */
#include "harness.h"

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_tracepoints.h"

#include <err.h>
#include <stdlib.h>

void contender_start(const char *output)
{
    (void)output;
    if (!lttng_ust_tracepoint_enabled(bench, begin) || !lttng_ust_tracepoint_enabled(bench, end))
        errx(EXIT_FAILURE, "no LTTng session records the tracepoints");
}

void contender_record(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        lttng_ust_tracepoint(bench, begin);
        span_body();
        lttng_ust_tracepoint(bench, end);
    }
}

/* The consumer daemon drains the buffers, in a process of its own. */
void contender_drain(void)
{
}
