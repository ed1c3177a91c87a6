#include "analyze/figures/resources.h"

#include "base/sort.h"

bool sr_is_counter_of(const sreel_trace *trace, const sr_counter *counter, const char *name)
{
    return counter->samples.count > 0 &&
           sr_text_equal(sr_label_name(trace, counter->label), sr_text_of(name));
}

int64_t sr_amount_of(const sr_sample *sample)
{
    if (!sample->is_float)
        return sr_clamp_time(SR_MAX(sample->value.integer, 0));
    double real = sample->value.real;
    return real >= (double)SR_MAX_TIME ? SR_MAX_TIME : real > 0 ? (int64_t)real : 0;
}

static inline bool is_earlier(const void *left, const void *right)
{
    return ((const sr_sample *)left)->time_ns < ((const sr_sample *)right)->time_ns;
}

size_t sr_samples_until(const sr_counter *counter, int64_t time_ns)
{
    return sr_count_not_after(counter->samples.items, counter->samples.count, sizeof(sr_sample),
                              &(sr_sample){.time_ns = time_ns}, is_earlier);
}

int64_t sr_amount_in(const sreel_trace *trace, sr_args args, sr_string key)
{
    int64_t amount = sr_int_arg(trace, args, key, -1);
    return sr_clamp_time(SR_MAX(amount, -1));
}

const char *const sr_peak_counters[] = {
    SR_RESIDENT_BYTES,
    SR_PROPORTIONAL_BYTES,
    SR_DEVICE_BYTES,
    SR_READ_BYTES,
    SR_WRITTEN_BYTES,
    SR_IO_WAIT_NS,
    [SR_RUN_QUEUE_PEAK] = SR_RUN_QUEUE_NS,
    SR_THROTTLED_NS,
};

static int compare_peaks(const void *left, const void *right)
{
    const sr_process_peaks *a = left;
    const sr_process_peaks *b = right;
    return a->of[0] != b->of[0] ? SR_COMPARE(b->of[0], a->of[0])
                                : SR_COMPARE(a->process, b->process);
}

void sr_sort_peaks(sr_peaks *peaks)
{
    SR_SORT(peaks, compare_peaks);
}

/** NULL when memory runs out. */
static sr_process_peaks *peaks_of(sr_peaks *peaks, sr_interner *processes, uint32_t process)
{
    uint32_t index = sr_intern(processes, &process, sizeof process);
    if (index == peaks->count && SR_PUSH(peaks, (sr_process_peaks){.process = process}))
        memset(SR_LAST(peaks).of, -1, sizeof SR_LAST(peaks).of);
    return index < peaks->count ? &peaks->items[index] : NULL;
}

void sr_find_peaks(sr_scene *scene, sr_peaks *peaks)
{
    sr_interner processes = {0};
    SR_EACH (counter, &scene->trace->counters)
        for (size_t kind = 0; kind < SR_PEAK_KINDS; kind++) {
            if (!sr_is_counter_of(scene->trace, counter, sr_peak_counters[kind]))
                continue;
            sr_process_peaks *own = peaks_of(peaks, &processes, counter->process);
            if (sr_scene_check(scene, own))
                SR_EACH (sample, &counter->samples)
                    own->of[kind] = SR_MAX(own->of[kind], sr_amount_of(sample));
        }
    sr_interner_release(&processes);
    sr_sort_peaks(peaks);
}
