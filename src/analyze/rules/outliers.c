/** A few steps, or a few calls of any name outside steps, take far longer than the rest. */
#include "analyze/rules/culprit.h"

enum {
    FEWEST_STEPS = 5,
    FEWEST_CALLS = 20,
    SLOWER_BY = 2, /* than the median, to be an outlier */
    CLEARLY_SLOWER_BY = 3,
    FAR_SLOWER_BY = 5,
    RARE_IS_ONE_IN = 10,
    MOST_CANDIDATES = 16,
    MOST_REPORTED = 3,
};
static const double uneven_by = 1.5; /* longest over mean: below this, a name can have no outlier */
static const double least_name_share = 0.2; /* of the time of the largest name that recurs */
/* Shares of the name's own time. */
static const double least_cost = 0.05, least_cost_if_far = 0.02, least_cost_if_explained = 0.002;

typedef struct series {
    uint32_t name;
    bool are_steps;
    sr_span_refs calls;
    int64_t run_ns; /* of all the threads that make them */
} series;

static int64_t duration_of(const sreel_report *report, sr_span_ref call)
{
    return sr_span_at(report->scene.trace, call)->duration_ns;
}

static int64_t median_of(sreel_report *report, const sr_span_refs *calls)
{
    int64_t *durations = sr_scene_array(&report->scene, calls->count, sizeof *durations);
    for (size_t i = 0; durations && i < calls->count; i++)
        durations[i] = duration_of(report, calls->items[i]);
    int64_t median_ns = durations ? sr_spread_of(durations, calls->count).p50 : 0;
    free(durations);
    return median_ns;
}

/** An outlier inside one that is reported already is the same event. */
static bool is_told(const sr_intervals *told, sr_interval time)
{
    SR_EACH (other, told)
        if (sr_length(sr_overlap(*other, time)) > sr_length(time) / 2)
            return true;
    return false;
}

static void judge(sreel_report *report, const series *own, const sr_span_refs *slow,
                  const sr_span_refs *normal, int64_t median_ns, sr_intervals *told)
{
    const sreel_trace *trace = report->scene.trace;
    int64_t excess_ns = 0;
    sr_span_ref worst = slow->items[0];
    SR_EACH (call, slow) {
        sr_add(&excess_ns, duration_of(report, *call) - median_ns);
        worst = duration_of(report, *call) > duration_of(report, worst) ? *call : worst;
    }
    sr_interval time = sr_span_interval(sr_span_at(trace, worst));
    int64_t total_ns = 0;
    SR_EACH (call, &own->calls)
        sr_add(&total_ns, duration_of(report, *call));
    double cost = sr_part(excess_ns, total_ns);
    if (cost < least_cost_if_explained || is_told(told, time))
        return;
    sr_culprit culprit = sr_find_culprit(&report->scene, slow, normal);
    int64_t slower_by = sr_length(time) / median_ns;
    bool matters = cost >= least_cost ||
                   (cost >= least_cost_if_far && slower_by >= FAR_SLOWER_BY) ||
                   (culprit.is_new && slower_by >= CLEARLY_SLOWER_BY);
    /* An operator that now and then waits for the device is sync-stall's to tell. */
    if (!matters || (culprit.is_sync && !own->are_steps &&
                     trace->tracks.items[worst.track].kind != SR_ASYNC_TRACK))
        return;
    /* If it only waited, what it waited for is worth telling too. */
    if (!culprit.is_wait)
        SR_SCENE_PUSH(&report->scene, told, time);
    const char *cause =
        culprit.name == SR_NONE
            ? ""
            : sr_say(report,
                     culprit.is_new
                         ? ", because of %s (%s each time), which does not run in a normal one"
                         : ", because %s takes %s longer than in a normal one",
                     sr_quoted_name(report, culprit.name), sr_duration(culprit.extra_ns).text);
    bool overlaps = trace->tracks.items[worst.track].kind == SR_ASYNC_TRACK ||
                    trace->tracks.items[worst.track].lane > 0;
    SR_FIND(
        report, time, .subject = sr_name_text(&report->scene, own->name).data,
        .max_speedup =
            overlaps ? 0
                     : sr_gain(sr_part(
                           excess_ns,
                           SR_MAX(own->run_ns,
                                  total_ns))), /* a slow request need not hold up the others */
        .message = sr_say(report, "%s of the %s %s %s far longer than the usual %s, up to %s%s.",
                          sr_count(slow->count).text, sr_count(own->calls.count).text,
                          own->are_steps
                              ? "steps"
                              : sr_say(report, "calls of %s", sr_quoted_name(report, own->name)),
                          slow->count == 1 ? "takes" : "take", sr_duration(median_ns).text,
                          sr_duration(sr_length(time)).text, cause),
        .advice =
            culprit.name == SR_NONE
                ? "Trace more of what it does, or look for other load on the machine at that time."
                : sr_say(report,
                         culprit.is_new ? "Make %s cheaper or rarer, or move it out of the way."
                                        : "Find out what holds up %s at those times.",
                         sr_quoted_name(report, culprit.name)),
        SR_EVIDENCE({"outliers", (double)slow->count}, {"p50_ns", (double)median_ns},
                    {"max_ns", (double)sr_length(time)}, {"excess_ns", (double)excess_ns}));
}

static void examine(sreel_report *report, const series *own, sr_intervals *told)
{
    if (own->calls.count < (own->are_steps ? FEWEST_STEPS : FEWEST_CALLS) ||
        told->count >= MOST_REPORTED)
        return;
    int64_t median_ns = median_of(report, &own->calls);
    sr_span_refs slow = {0};
    sr_span_refs normal = {0};
    size_t in_between = 0;
    SR_EACH (call, &own->calls) {
        int64_t duration_ns = duration_of(report, *call);
        bool is_slow = duration_ns / SLOWER_BY > median_ns;
        in_between += !is_slow && duration_ns - median_ns > median_ns / 2;
        SR_SCENE_PUSH(&report->scene, is_slow ? &slow : &normal, *call);
    }
    /* Many slow calls, or a slope up to them, are the name's nature and not an accident. */
    size_t rare =
        SR_MAX(own->calls.count / RARE_IS_ONE_IN, own->calls.count >= RARE_IS_ONE_IN ? 2 : 1);
    if (median_ns > 0 && slow.count > 0 && slow.count + in_between <= rare)
        judge(report, own, &slow, &normal, median_ns, told);
    free(slow.items);
    free(normal.items);
}

static void examine_steps(sreel_report *report, sr_intervals *told)
{
    const sr_steps *steps = &report->figures.steps;
    series own = {steps->name, .are_steps = true};
    SR_EACH (step, &steps->series)
        if (step->is_steady)
            SR_SCENE_PUSH(&report->scene, &own.calls, step->span);
    examine(report, &own, told);
    free(own.calls.items);
}

typedef void call_visitor(sreel_report *report, sr_span_ref call, void *context);

/** Visits the host's work that is in no step and no wait, once the warm-up is over. */
static void each_call(sreel_report *report, call_visitor *visit, void *context)
{
    const sreel_trace *trace = report->scene.trace;
    for (uint32_t t = 0; t < trace->tracks.count; t++) {
        const sr_track *track = &trace->tracks.items[t];
        int64_t skipped_until_ns = report->figures.steps.steady_from_ns;
        for (uint32_t i = 0; track->kind != SR_STREAM_TRACK && i < track->spans.count; i++) {
            const sr_span *span = &track->spans.items[i];
            if (span->start_ns < skipped_until_ns || !sr_is_measured(span))
                continue;
            if (span->role == SREEL_ROLE_NONE || span->role == SREEL_ROLE_WORK)
                visit(report, (sr_span_ref){t, i}, context);
            else if (track->kind == SR_THREAD_TRACK)
                skipped_until_ns = sr_span_end(span);
        }
    }
}

typedef struct usage {
    int64_t total_ns, longest_ns;
    uint32_t calls, threads, last_track;
    series *chosen;
} usage;

static void count_call(sreel_report *report, sr_span_ref call, void *context)
{
    const sr_span *span = sr_span_at(report->scene.trace, call);
    usage *own = &((usage *)context)[sr_name_of(&report->scene, span)];
    own->threads += own->calls++ == 0 || own->last_track != call.track;
    own->last_track = call.track;
    own->longest_ns = SR_MAX(own->longest_ns, span->duration_ns);
    sr_add(&own->total_ns, span->duration_ns);
}

static void collect_call(sreel_report *report, sr_span_ref call, void *context)
{
    usage *own =
        &((usage *)context)[sr_name_of(&report->scene, sr_span_at(report->scene.trace, call))];
    bool is_first = own->last_track != call.track && own->threads <= own->calls / RARE_IS_ONE_IN &&
                    report->scene.trace->tracks.items[call.track].lane == 0;
    own->last_track = call.track;
    if (own->chosen && !is_first) /* which is a thread's warm-up */
        SR_SCENE_PUSH(&report->scene, &own->chosen->calls, call);
}

static void examine_names(sreel_report *report, sr_intervals *told)
{
    sr_scene *scene = &report->scene;
    int64_t run_ns = sr_observed(
        scene, (sr_interval){report->figures.steps.steady_from_ns, scene->trace->end_ns});
    usage *usages = sr_scene_array(scene, sr_interner_count(&scene->names), sizeof *usages);
    if (!usages)
        return;
    each_call(report, count_call, usages);
    int64_t largest_ns = report->figures.steps.total_ns;
    for (uint32_t name = 0; name < sr_interner_count(&scene->names); name++)
        if (usages[name].calls >= FEWEST_CALLS &&
            sr_kind_of_name(sr_name_text(scene, name)) == SR_WORK_NAME)
            largest_ns = SR_MAX(largest_ns, usages[name].total_ns);
        else
            usages[name].calls = 0;
    sr_tallies large = {0};
    for (uint32_t name = 0; name < sr_interner_count(&scene->names); name++) {
        usage *own = &usages[name];
        own->last_track = SR_NONE;
        bool is_uneven = own->calls > 0 &&
                         (double)own->longest_ns > uneven_by * sr_part(own->total_ns, own->calls);
        if (is_uneven && sr_part(own->total_ns, largest_ns) >= least_name_share)
            sr_tally_of(scene, &large, name, 0)->total_ns = own->total_ns;
    }
    sr_rank_tallies(&large);
    series all[MOST_CANDIDATES] = {0};
    size_t count = SR_MIN(large.count, MOST_CANDIDATES);
    for (size_t i = 0; i < count; i++) {
        all[i] = (series){large.items[i].name,
                          .run_ns =
                              sr_saturate((sr_int128)run_ns * usages[large.items[i].name].threads)};
        usages[all[i].name].chosen = &all[i];
    }
    if (count > 0)
        each_call(report, collect_call, usages);
    for (size_t i = 0; i < count; i++) {
        examine(report, &all[i], told);
        free(all[i].calls.items);
    }
    free(large.items);
    free(usages);
}

static void apply(sreel_report *report, void *context)
{
    (void)context;
    sr_intervals told = {0};
    examine_steps(report, &told);
    examine_names(report, &told);
    free(told.items);
}

const sreel_rule sr_outliers_rule = SR_RULE("outliers", apply);
