#include "read/native/timeline.h"

/* A pair is good to some tens of nanoseconds, so close ones would give a poor rate. */
enum {
    SHORTEST_STRETCH_NS = 10000000
};

static int compare_pairs(const void *left, const void *right)
{
    return SR_COMPARE(((const sr_clock_pair *)left)->ticks, ((const sr_clock_pair *)right)->ticks);
}

static bool are_close(sr_clock_pair earlier, sr_clock_pair later)
{
    return (sr_int128)later.ns - earlier.ns < SHORTEST_STRETCH_NS;
}

void sr_timeline_prepare(sr_timeline *timeline)
{
    SR_SORT(&timeline->pairs, compare_pairs);
    sr_clock_pair *pairs = timeline->pairs.items;
    size_t kept = 1;
    for (size_t i = 1; i < timeline->pairs.count; i++) {
        if (pairs[i].ticks == pairs[kept - 1].ticks || pairs[i].ns <= pairs[kept - 1].ns)
            continue;
        /* The newest pair is always kept, in place of the one before if that leaves a short
         * stretch. */
        bool is_newest = i + 1 == timeline->pairs.count;
        bool replaces = kept > 1 && (are_close(pairs[kept - 2], pairs[kept - 1]) ||
                                     (is_newest && are_close(pairs[kept - 1], pairs[i])));
        pairs[replaces ? kept - 1 : kept++] = pairs[i];
    }
    timeline->pairs.count = kept;
    timeline->current = (sr_stretch){0};
}

void sr_timeline_seek(sr_timeline *timeline, uint64_t ticks)
{
    const sr_clock_pair *pairs = timeline->pairs.items;
    if (timeline->pairs.count == 1) {
        timeline->current = (sr_stretch){pairs[0], INT64_MAX, (uint64_t)1 << SR_RATE_BITS};
        return;
    }
    size_t low = 0;
    for (size_t high = timeline->pairs.count - 1; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (pairs[middle].ticks <= ticks)
            low = middle;
        else
            high = middle;
    }
    uint64_t length = pairs[low + 1].ticks - pairs[low].ticks;
    sr_uint128 rate =
        ((sr_uint128)((uint64_t)pairs[low + 1].ns - (uint64_t)pairs[low].ns) << SR_RATE_BITS) /
        length;
    bool is_last = low + 2 == timeline->pairs.count;
    timeline->current =
        (sr_stretch){pairs[low], is_last ? INT64_MAX : length, (uint64_t)SR_MIN(rate, INT64_MAX)};
}
