#include "analyze/diff/gate.h"

#include "analyze/diff/verdicts.h"
#include "base/error.h"
#include "base/figure.h"

#include <math.h>

static bool is_above(const sr_diff *diff, const sr_change *change, double limit)
{
    return change->shift.ratio > 1 + limit && sr_shift_effect(change) >= SR_LEAST_EFFECT &&
           !sr_only_follows(diff, change);
}

bool sr_fails_gate(const sr_diff *diff, const sr_change *change, double limit)
{
    return change->verdict == SR_SLOWER && is_above(diff, change, limit);
}

bool sr_diff_has_evidence(const sr_diff *diff)
{
    SR_EACH (change, &diff->changes)
        if (!isnan(change->shift.noise) && sr_larger_share(change) >= SR_LEAST_EFFECT)
            return true;
    return false;
}

static bool doubt_few(sr_diff *diff, size_t names)
{
    return sr_diff_add_doubt(
        diff, "too-few-samples", names,
        "too few samples to judge %s name%s: that takes %s calls on each side, or 2 runs a side",
        sr_count(names).text, sr_plural(names, "s"),
        sr_count(sr_fewest_calls(diff->options.statistic)).text);
}

static bool doubt_noisy(sr_diff *diff, size_t names)
{
    return sr_diff_add_doubt(diff, "too-noisy", names,
                             "%s name%s above the limit, but within the noise: too few samples to "
                             "judge at this noise; give more runs a side",
                             sr_count(names).text, names == 1 ? " is" : "s are");
}

sreel_status sr_diff_check(sr_diff *diff, double limit, sr_gate *gate, sreel_error *error)
{
    *gate = (sr_gate){.limit = limit};
    /* A name that was asked for must be judged. Else one in doubt must look slower to count. */
    bool needs_all = diff->options.only_count > 0 || !sr_diff_has_evidence(diff);
    size_t few = 0, noisy = 0;
    SR_EACH (change, &diff->changes) {
        if (sr_fails_gate(diff, change, limit))
            gate->failures++;
        else if (isnan(change->shift.noise))
            few += needs_all || is_above(diff, change, limit);
        else
            noisy += is_above(diff, change, limit);
    }
    gate->result = gate->failures ? SR_GATE_FAILED
                   : few + noisy  ? SR_GATE_UNDECIDED
                                  : SR_GATE_PASSED;
    bool ok = gate->result != SR_GATE_UNDECIDED ||
              ((few == 0 || doubt_few(diff, few)) && (noisy == 0 || doubt_noisy(diff, noisy)));
    return ok ? SREEL_OK : sr_fail_memory(error);
}
