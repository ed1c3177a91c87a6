/** One rank comes late to the collectives, and the others wait for it. */
#include "analyze/rules/rules.h"

enum { FEWEST_LATE_ARRIVALS = 3, STANDS_OUT_BY = 3, MOST_REPORTED = 8 };
static const double least_share = 0.02; /* of the run */

static int64_t usual_lateness_ns(sreel_report *report)
{
    SR_VEC(int64_t) times = {0};
    SR_EACH (rank, &report->figures.ranks.all)
        if (rank->matched > 0)
            SR_SCENE_PUSH(&report->scene, &times, sr_cover_length(&rank->late));
    int64_t median_ns = times.count ? sr_spread_of(times.items, times.count).p50 : 0;
    free(times.items);
    return median_ns;
}

static void report_rank(sreel_report *report, const sr_rank *rank, double share)
{
    const char *title = rank->number >= 0 ? sr_say(report, "rank %" PRId64, rank->number)
                                          : sr_say(report, "process %" PRId64, rank->pid);
    SR_FIND(report, rank->latest, .subject = title, .max_speedup = sr_gain(share),
            .message = sr_say(report,
                              "The others wait for %s, which comes late to %s of %s matched "
                              "collectives, by up to %s.",
                              title, sr_count(rank->late_count).text, sr_count(rank->matched).text,
                              sr_duration(sr_length(rank->latest)).text),
            .advice = "Compare what it does before them with another rank: its share of the data, "
                      "its input, its host and its device's clock speed.",
            SR_EVIDENCE({"late_share", share}, {"late_ns", (double)sr_cover_length(&rank->late)},
                        {"latest_ns", (double)sr_length(rank->latest)},
                        {"late_collectives", (double)rank->late_count},
                        {"matched_collectives", (double)rank->matched}));
}

static int compare_lateness(const void *left, const void *right)
{
    const sr_rank *a = left;
    const sr_rank *b = right;
    int order = SR_COMPARE(sr_cover_length(&b->late), sr_cover_length(&a->late));
    return order ? order : SR_COMPARE(a->number, b->number);
}

static void apply(sreel_report *report, void *context)
{
    (void)context;
    int64_t usual_ns = usual_lateness_ns(report);
    SR_VEC(sr_rank) late = {0};
    SR_EACH (rank, &report->figures.ranks.all)
        if (rank->late_count >= FEWEST_LATE_ARRIVALS &&
            sr_cover_length(&rank->late) / STANDS_OUT_BY >= usual_ns)
            SR_SCENE_PUSH(&report->scene, &late, *rank);
    SR_SORT(&late, compare_lateness);
    for (size_t i = 0; i < SR_MIN(late.count, MOST_REPORTED); i++) {
        double share = sr_part(sr_cover_length(&late.items[i].late),
                               sr_observed(&report->scene, late.items[i].window));
        if (share >= least_share)
            report_rank(report, &late.items[i], SR_MIN(share, 1));
    }
    free(late.items);
}

const sreel_rule sr_straggler_rule = SR_RULE("straggler", apply);
