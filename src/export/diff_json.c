#include "export/diff_json.h"

#include "export/json_writer.h"

/** A mean over runs, which keeps all of its digits where it is whole. */
static void put_mean(writer *self, const char *key, double value)
{
    put_key(self, key);
    sr_output_format(self->out, "%.12g", value);
}

static void put_presence(writer *self, const sr_change *change, sr_side side)
{
    const sr_presence *presence = &change->sides[side];
    if (presence->calls <= 0) {
        put_null(self, sr_side_name(side));
        return;
    }
    begin(self, sr_side_name(side), "{");
    put_mean(self, "count", presence->calls);
    sr_output_format(self->out, ",\"total_ns\":%.0f,\"stat_ns\":%.0f", presence->total_ns,
                     change->shift.ns[side]);
    end(self, "}");
}

static void put_change(writer *self, const sr_diff *diff, const sr_change *change)
{
    static const char *const counts[] = {
        [SR_AS_OFTEN] = "same", [SR_MORE_OFTEN] = "more", [SR_LESS_OFTEN] = "fewer"};
    put_text(self, "name", sr_interned(&diff->names, change->name));
    put_string(self, "verdict", sr_verdict_name(change->verdict));
    put_real(self, "ratio", change->shift.ratio);
    put_real(self, "noise", change->shift.noise);
    put_string(self, "count_verdict", counts[change->count_verdict]);
    put_real(self, "count_ratio", change->count_ratio);
    put_real(self, "share", sr_larger_share(change));
    put_string(self, "role", sr_role_name(change->role));
    if (change->cause == SR_NONE)
        put_null(self, "cause");
    else
        put_text(self, "cause", sr_interned(&diff->names, change->cause));
    put_presence(self, change, SR_BEFORE);
    put_presence(self, change, SR_AFTER);
}

void sr_put_diff_json(sr_output *out, const sr_diff_view *view, sr_json_cuts cuts)
{
    static const char *const results[] = {[SR_GATE_PASSED] = "passed",
                                          [SR_GATE_FAILED] = "failed",
                                          [SR_GATE_UNDECIDED] = "undecided"};
    const sr_diff *diff = view->diff;
    writer self = {out, cuts, .is_first = true};
    sr_output_string(out, "{");
    put_string(&self, "stat", view->statistic);
    put_string(&self, "check", view->gate ? results[view->gate->result] : NULL);
    for (sr_side side = 0; side < SR_SIDES; side++) {
        begin(&self, sr_side_name(side), "{");
        put_count(&self, "runs", diff->sides[side].runs.count);
        put_mean(&self, "steps", diff->sides[side].steps);
        put_count(&self, "lost_events", diff->sides[side].lost_events);
        end(&self, "}\n");
    }
    EACH_OBJECT (&self, "problems", problem, &diff->problems) {
        put_text(&self, "kind", sr_interned(&diff->texts, problem->kind));
        put_count(&self, "count", problem->count);
        put_text(&self, "message", sr_interned(&diff->texts, problem->message));
    }
    EACH_OBJECT (&self, "changes", change, &diff->changes)
        put_change(&self, diff, change);
    sr_output_string(out, "}\n");
}
