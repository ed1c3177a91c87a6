/** What holds a profiled kernel back: memory, compute, or too little in flight to hide latency. */
#include "analyze/rules/rules.h"

#include <math.h>

enum { MOST_REPORTED = 5 };
static const double well_used = 0.6, attainable = 0.8; /* of the device's peak */
static const double low_occupancy = 0.5, least_share = 0.05;

typedef enum metric { MEMORY, COMPUTE, OCCUPANCY, WAVES, METRICS } metric;

/** A kernel's metrics over its launches, weighted by their durations. */
typedef struct profile {
    double means[METRICS]; /* -1: not collected */
    sr_interval longest;
} profile;

static double number_of(const sr_arg *arg)
{
    if (arg && arg->type == SR_VALUE_INT)
        return (double)arg->value.integer;
    return arg && arg->type == SR_VALUE_FLOAT && fabs(arg->value.real) < 1e18 ? arg->value.real
                                                                              : -1;
}

static profile profile_of(const sr_scene *scene, uint32_t name)
{
    static const char *const keys[METRICS] = {SR_KEY_MEMORY_USE, SR_KEY_COMPUTE_USE,
                                              SR_KEY_OCCUPANCY, SR_KEY_WAVES};
    const sreel_trace *trace = scene->trace;
    profile own = {0};
    for (metric m = 0; m < METRICS; m++) {
        sr_string key = sr_find_string(trace, keys[m]);
        double sum = 0;
        double weights = 0;
        SR_EACH (track, &trace->tracks)
            SR_EACH (span, &track->spans) {
                double value = sr_name_of(scene, span) == name
                                   ? number_of(sr_find_arg(trace, span->args, key))
                                   : -1;
                if (value < 0)
                    continue;
                sum += value * (double)span->duration_ns;
                weights += (double)span->duration_ns;
                if (span->duration_ns > sr_length(own.longest))
                    own.longest = sr_span_interval(span);
            }
        own.means[m] = weights > 0 ? sum / weights / (m == WAVES ? 1 : 100) : -1;
    }
    return own;
}

static const char *advise_on_latency(sreel_report *report, const double *means)
{
    if (means[WAVES] >= 0 && means[WAVES] < 1)
        return sr_say(report, "Launch more blocks, since its grid fills only %s of the device.",
                      sr_percent(means[WAVES]).text);
    if (means[OCCUPANCY] >= 0 && means[OCCUPANCY] < low_occupancy)
        return sr_say(report,
                      "Raise its occupancy of %s, with more blocks, or fewer registers and less "
                      "shared memory for each.",
                      sr_percent(means[OCCUPANCY]).text);
    return "Look at why its warps stall: chains of dependent loads, barriers or divergence.";
}

static void judge(sreel_report *report, uint32_t name, double share)
{
    profile own = profile_of(&report->scene, name);
    double memory = own.means[MEMORY];
    double compute = own.means[COMPUTE];
    if (memory < 0 || compute < 0)
        return;
    double higher = SR_MAX(memory, compute);
    const char *bound = "latency";
    const char *advice = advise_on_latency(report, own.means);
    double remaining = higher / attainable;
    if (higher >= well_used) {
        bound = memory >= compute ? "memory" : "compute";
        advice = memory >= compute
                     ? "Coalesce its accesses, reuse data in shared memory, fuse "
                       "it with its neighbours, or use narrower types."
                     : "Do less arithmetic, or do it in lower precision or on the matrix units.";
        remaining = SR_MIN(memory, compute) / higher;
    }
    sreel_evidence evidence[] = {{"kernel_time_share", share},
                                 {"memory_share", memory},
                                 {"compute_share", compute},
                                 {"occupancy_share", own.means[OCCUPANCY]}};
    SR_FIND(report, own.longest, .subject = sr_name_text(&report->scene, name).data,
            .max_speedup = sr_gain(share * (1 - remaining)),
            .message = sr_say(report,
                              "The kernel %s is bound by %s: it uses %s of the device's memory "
                              "throughput and %s of its compute.",
                              sr_quoted_name(report, name), bound, sr_percent(memory).text,
                              sr_percent(compute).text),
            .advice = advice, .evidence = evidence,
            .evidence_count = SR_COUNTOF(evidence) - (own.means[OCCUPANCY] < 0));
}

static void apply(sreel_report *report, void *context)
{
    (void)context;
    const sr_tallies *kernels = &report->figures.devices.kernels;
    if (sr_find_string(report->scene.trace, SR_KEY_MEMORY_USE) == SR_NONE)
        return;
    int64_t total_ns = sr_tallies_total(kernels);
    for (size_t i = 0; i < SR_MIN(kernels->count, MOST_REPORTED); i++) {
        double share = sr_part(kernels->items[i].total_ns, total_ns);
        if (kernels->items[i].detail == SREEL_ROLE_KERNEL && (i == 0 || share >= least_share))
            judge(report, kernels->items[i].name, share);
    }
}

const sreel_rule sr_kernel_bound_rule = SR_RULE("kernel-bound", apply);
