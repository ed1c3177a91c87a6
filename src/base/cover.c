#include "base/cover.h"

#include "base/sort.h"

static inline bool starts_before(const void *left, const void *right)
{
    return ((const sr_interval *)left)->start_ns < ((const sr_interval *)right)->start_ns;
}

bool sr_sort_intervals(sr_interval *intervals, size_t count)
{
    return sr_sort_nearly_sorted(intervals, count, sizeof *intervals, starts_before);
}

size_t sr_count_begun(const sr_interval *intervals, size_t count, int64_t time_ns)
{
    return sr_count_not_after(intervals, count, sizeof *intervals,
                              &(sr_interval){.start_ns = time_ns}, starts_before);
}

static bool absorb(sr_interval *last, sr_interval next)
{
    if (next.start_ns < last->start_ns || next.start_ns > last->end_ns)
        return false;
    last->end_ns = SR_MAX(last->end_ns, next.end_ns);
    return true;
}

bool sr_cover_add(sr_cover *cover, sr_interval interval)
{
    return sr_length(interval) == 0 || (cover->count > 0 && absorb(&SR_LAST(cover), interval)) ||
           SR_PUSH(cover, interval);
}

bool sr_cover_seal(sr_cover *cover)
{
    free(cover->length_before);
    cover->length_before = calloc(cover->count + 1, sizeof *cover->length_before);
    bool ok = cover->length_before && sr_sort_intervals(cover->items, cover->count);
    size_t kept = 0;
    for (size_t i = 0; ok && i < cover->count; i++) {
        if (kept == 0 || !absorb(&cover->items[kept - 1], cover->items[i]))
            cover->items[kept++] = cover->items[i];
        cover->length_before[kept] =
            cover->length_before[kept - 1] + sr_length(cover->items[kept - 1]);
    }
    cover->count = kept;
    return ok;
}

static int64_t covered_until(const sr_cover *cover, int64_t time_ns)
{
    size_t begun = sr_count_begun(cover->items, cover->count, time_ns);
    return begun ? cover->length_before[begun] -
                       sr_length((sr_interval){time_ns, cover->items[begun - 1].end_ns})
                 : 0;
}

int64_t sr_covered(const sr_cover *cover, sr_interval interval)
{
    if (!cover->length_before || cover->count == 0 || sr_length(interval) == 0)
        return 0;
    return covered_until(cover, interval.end_ns) - covered_until(cover, interval.start_ns);
}

void sr_cover_release(sr_cover *cover)
{
    free(cover->items);
    free(cover->length_before);
    *cover = (sr_cover){0};
}

static inline bool is_less(const void *left, const void *right)
{
    return *(const int64_t *)left < *(const int64_t *)right;
}

size_t sr_peak_overlap(sr_intervals *intervals)
{
    size_t count = intervals->count;
    int64_t *ends = calloc(count + 1, sizeof *ends);
    for (size_t i = 0; ends && i < count; i++)
        ends[i] = intervals->items[i].end_ns;
    bool ok = ends && sr_sort_intervals(intervals->items, count) &&
              sr_sort_nearly_sorted(ends, count, sizeof *ends, is_less);
    size_t peak = 0;
    for (size_t begun = 0, ended = 0; ok && begun < count; begun++) {
        while (ended < begun && ends[ended] <= intervals->items[begun].start_ns)
            ended++;
        peak = SR_MAX(peak, begun + 1 - ended);
    }
    free(ends);
    return peak;
}
