#include "inject/cuda/clock.h"

#include "base/now.h"
#include "inject/cuda/library.h"

#include <spanreel/events.h>

#include <stdatomic.h>

static atomic_bool is_lent;

static uint64_t read_ours(void)
{
    return (uint64_t)sreel_now_ns();
}

static uint64_t read_cuptis_own(void)
{
    return (uint64_t)sr_read_ns(CLOCK_REALTIME);
}

void sr_cuda_clock_lend(void)
{
    atomic_store(&is_lent,
                 SR_CUPTI_TRY(ActivityRegisterTimestampCallback, read_ours) == CUPTI_SUCCESS);
}

void sr_cuda_clock_take_back(void)
{
    if (atomic_load(&is_lent))
        sr_cupti.ActivityRegisterTimestampCallback(read_cuptis_own);
}

/** Any delay between the two reads makes it seem further ahead, so the least try is the best. */
static int64_t ahead_ns(clockid_t clock)
{
    int64_t least = INT64_MAX;
    for (int try = 0; try < 3; try++) {
        int64_t ours = sreel_now_ns();
        int64_t ahead = sr_read_ns(clock) - ours;
        least = SR_MIN(least, ahead);
    }
    return least;
}

sr_cuda_clocks sr_cuda_clocks_read(void)
{
    /* Left to itself, CUPTI reads the wall clock, or under WSL the raw monotonic one. */
    return (sr_cuda_clocks){sreel_now_ns(), ahead_ns(CLOCK_REALTIME),
                            atomic_load(&is_lent) ? 0 : ahead_ns(CLOCK_MONOTONIC_RAW)};
}

int64_t sr_cuda_clocks_convert(const sr_cuda_clocks *clocks, uint64_t time)
{
    /* The time itself tells: some releases take our clock, and keep device work on their own. */
    bool is_wall = clocks->wall_ahead_ns > clocks->now_ns &&
                   time > (uint64_t)(clocks->now_ns + clocks->wall_ahead_ns / 2);
    return (int64_t)(time - (uint64_t)(is_wall ? clocks->wall_ahead_ns : clocks->other_ahead_ns));
}
