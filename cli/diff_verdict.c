/* The words above the tables. */
#include "diff_view.h"

#include <math.h>

const char *cli_verdict_name(sr_verdict verdict)
{
    static const char *const names[] = {[SR_SAME] = "same",
                                        [SR_SLOWER] = "slower",
                                        [SR_FASTER] = "faster",
                                        [SR_NEW] = "new",
                                        [SR_GONE] = "gone"};
    return names[verdict];
}

static const sr_change *find_change(const sr_diff *diff, uint32_t name)
{
    SR_EACH (change, &diff->changes)
        if (change->name == name)
            return change;
    return NULL;
}

static bool is_finding(const cli_diff_view *view, const sr_change *change)
{
    if (view->gate && view->gate->failures > 0)
        return sr_fails_gate(view->diff, change, view->gate->limit);
    return change->effect > 0 && !sr_only_follows(view->diff, change);
}

/** The largest finding that no other explains, or failing that, the largest. */
static const sr_change *find_lead(const cli_diff_view *view)
{
    const sr_change *largest = NULL;
    SR_EACH (change, &view->diff->changes) {
        if (!is_finding(view, change))
            continue;
        if (change->cause == SR_NONE && change->role != SREEL_ROLE_STEP)
            return change;
        largest = largest ? largest : change;
    }
    return largest;
}

static const sr_change *find_changed_step(const sr_diff *diff)
{
    SR_EACH (change, &diff->changes)
        if (change->role == SREEL_ROLE_STEP &&
            (change->verdict == SR_SLOWER || change->verdict == SR_FASTER))
            return change;
    return NULL;
}

static void put_shift(const cli_diff_view *view, const sr_change *change)
{
    const sr_shift *shift = &change->shift;
    printf("is %s %s (%s %s to %s)", sr_ratio(fmax(shift->ratio, 1 / shift->ratio)).text,
           cli_verdict_name(change->verdict), view->statistic,
           sr_duration((int64_t)shift->ns[SR_BEFORE]).text,
           sr_duration((int64_t)shift->ns[SR_AFTER]).text);
}

static void put_clause(const cli_diff_view *view, const cli_diff_style *style,
                       const sr_change *change)
{
    style->put_name(sr_interned(&view->diff->names, change->name));
    putchar(' ');
    if (change->verdict == SR_NEW || change->verdict == SR_GONE)
        printf("is %s (%s of the run)", cli_verdict_name(change->verdict),
               sr_percent(sr_larger_share(change)).text);
    else if (change->verdict != SR_SAME)
        put_shift(view, change);
    else
        printf("is called %s often (%s the calls%s)",
               change->count_verdict == SR_MORE_OFTEN ? "more" : "less",
               sr_ratio(change->count_ratio).text, change->is_per_step ? " per step" : "");
}

static bool shares_a_name(const sr_diff *diff)
{
    SR_EACH (change, &diff->changes)
        if (!isnan(change->shift.ratio))
            return true;
    return false;
}

static void put_sentence(const cli_diff_view *view, const cli_diff_style *style)
{
    const sr_diff *diff = view->diff;
    const sr_change *lead = find_lead(view);
    if (diff->options.only_count == 0 && !shares_a_name(diff)) {
        fputs("The two sides have no name in common", stdout);
        return;
    }
    if (!lead) {
        fputs(!sr_diff_has_evidence(diff)       ? "There are too few samples to judge"
              : diff->changes.items->effect > 0 ? "Only waits changed beyond noise"
                                                : "Nothing changed beyond noise",
              stdout);
        return;
    }
    const sr_change *cause = find_change(diff, lead->cause);
    const sr_change *step = find_changed_step(diff);
    const sr_change *first = cause ? cause : lead;
    const sr_change *second = cause ? lead : step;
    put_clause(view, style, first);
    if (second && second != first) {
        fputs(", and ", stdout);
        put_clause(view, style, second);
    }
}

static void print_gate(const sr_gate *gate)
{
    double percent = 100 * gate->limit;
    if (gate->result == SR_GATE_FAILED)
        printf("The check failed: %s name%s slower by more than %g%%.\n",
               sr_count(gate->failures).text, gate->failures == 1 ? " is" : "s are", percent);
    else if (gate->result == SR_GATE_PASSED)
        printf("The check passed: no work is slower by more than %g%%.\n", percent);
    else
        printf("The check is undecided: it cannot tell whether work is slower by more than %g%%.\n",
               percent);
}

static void put_side(const sr_diff *diff, sr_side side)
{
    const sr_diff_side *own = &diff->sides[side];
    uint64_t steps = (uint64_t)llround(own->steps);
    printf("%s run%s", sr_count(own->runs.count).text, sr_plural(own->runs.count, "s"));
    if (steps > 0)
        printf(" of %s step%s", sr_count(steps).text, sr_plural(steps, "s"));
    printf(" %s", sr_side_name(side));
}

void cli_print_diff_verdict(const cli_diff_view *view, const cli_diff_style *style)
{
    const sr_diff *diff = view->diff;
    put_sentence(view, style);
    puts(".\n");
    if (view->gate)
        print_gate(view->gate);
    printf("Compared the %s of %s name%s, in ", view->statistic, sr_count(diff->changes.count).text,
           sr_plural(diff->changes.count, "s"));
    put_side(diff, SR_BEFORE);
    fputs(" and ", stdout);
    put_side(diff, SR_AFTER);
    puts(".");
    SR_EACH (problem, &diff->problems)
        if (problem->is_doubt)
            printf("\n%sWarning:%s %s.\n", style->emphasis, style->emphasis,
                   sr_interned(&diff->texts, problem->message).data);
}
