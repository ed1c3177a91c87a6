/*
 * span-latency [OUTPUT]: times each of many spans on a registered thread that may not wait, and
 * prints percentiles in ns. With no OUTPUT it times the floor, two reads of the counter, instead.
 */
#include "clock.h"
#include "counter.h"
#include "session.h"
#include "strict_thread.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { SPANS = 20000000 };

static uint32_t costs[SPANS];
static atomic_bool is_done;

static void *time_spans(void *output)
{
    sreel_error error;
    if (sreel_register_thread(&error) != SREEL_OK)
        errx(EXIT_FAILURE, "%s", error.message);
    forbid_waiting();
    /* One reading ends a span's time and begins the next one's, so that no stall goes unseen. */
    uint64_t before = read_counter();
    for (size_t i = 0; i < SPANS; i++) {
        if (output) {
            SREEL_BEGIN("span");
            SREEL_END();
        } else {
            read_counter();
            read_counter();
        }
        uint64_t after = read_counter();
        costs[i] = after - before < UINT32_MAX ? (uint32_t)(after - before) : UINT32_MAX;
        before = after;
    }
    is_done = true;
    sleep_for_good();
}

static int compare_costs(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

int main(int count, char **arguments)
{
    char *output = count > 1 ? arguments[1] : NULL;
    sreel_session *session = output ? start_session(output) : NULL;
    memset(costs, 1, sizeof costs); /* its page faults are not the spans' */
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    uint64_t start_ticks = read_counter();
    if (pthread_create(&(pthread_t){0}, NULL, time_spans, output) != 0)
        errx(EXIT_FAILURE, "cannot start a thread");
    while (!is_done)
        usleep(50000);
    double ns_per_tick =
        (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / (double)(read_counter() - start_ticks);
    if (session)
        finish_session(session);

    qsort(costs, SPANS, sizeof *costs, compare_costs);
    size_t one_in_1000 = SPANS - SPANS / 1000;
    size_t one_in_10000 = SPANS - SPANS / 10000;
    printf("{\"spans\": %d, \"locks\": %ld, \"99.9th percentile\": %f, \"99.99th percentile\": %f, "
           "\"worst\": %f}\n",
           SPANS, forbidden_locks_taken(), costs[one_in_1000] * ns_per_tick,
           costs[one_in_10000] * ns_per_tick, costs[SPANS - 1] * ns_per_tick);
}
