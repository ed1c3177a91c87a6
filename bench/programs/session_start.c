/* Times the start of a session, and the first span, which pays for what the start put off. */
#include "clock.h"
#include "session.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(EXIT_FAILURE, "takes the folder to record into");

    int64_t before_ns = clock_ns(CLOCK_MONOTONIC);
    sreel_session *session = start_session(argv[1]);
    int64_t started_ns = clock_ns(CLOCK_MONOTONIC);
    SREEL_BEGIN("span");
    SREEL_END();
    int64_t recorded_ns = clock_ns(CLOCK_MONOTONIC);
    finish_session(session);

    printf("{\"start_ns\": %" PRId64 ", \"first_span_ns\": %" PRId64 "}\n", started_ns - before_ns,
           recorded_ns - started_ns);
    return EXIT_SUCCESS;
}
