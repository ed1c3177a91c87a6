/* Tracy listens and broadcasts once it is loaded. Run this only as peers/tracy.py does. */
#include "clock.h"
#include "harness.h"

#include <tracy/Tracy.hpp>

#include <err.h>
#include <unistd.h>

#include <cstdlib>

static void wait_for(const char *what, bool (*done)())
{
    constexpr int64_t patience_ns = 60'000'000'000;
    int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + patience_ns;
    while (!done()) {
        if (clock_ns(CLOCK_MONOTONIC) > deadline_ns)
            errx(EXIT_FAILURE, "gave up waiting for %s", what);
        usleep(1000);
    }
}

static bool process_is_idle()
{
    constexpr int window_us = 50000;
    int64_t start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    usleep(window_us);
    return (clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_ns) / 1000 < window_us / 20;
}

void contender_start(const char *)
{
    /* With nobody connected, Tracy only piles its events up in memory. */
    wait_for("a connection", [] { return tracy::GetProfiler().IsConnected(); });
    /* It loads symbols in the background at first, which is no part of a span's cost. */
    wait_for("the start-up to end", process_is_idle);
}

void contender_record(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        ZoneScopedN("span");
        span_body();
    }
}

void contender_drain()
{
    tracy::GetProfiler().RequestShutdown();
    wait_for("the queue to drain", [] { return tracy::GetProfiler().HasShutdownFinished(); });
}
