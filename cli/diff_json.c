#include "diff_view.h"

#include "command.h"
#include "problems.h"
#include "wire/json_out.h"

#include <inttypes.h>
#include <math.h>

static void put_number(sr_output *out, const char *key, double value)
{
    if (isfinite(value))
        sr_output_format(out, ",\"%s\":%.6g", key, value);
    else
        sr_output_format(out, ",\"%s\":null", key);
}

static void put_presence(sr_output *out, const sr_change *change, sr_side side)
{
    const sr_presence *presence = &change->sides[side];
    sr_output_format(out, ",\"%s\":", sr_side_name(side));
    if (presence->calls > 0)
        sr_output_format(out, "{\"count\":%.12g,\"total_ns\":%.0f,\"stat_ns\":%.0f}",
                         presence->calls, presence->total_ns, change->shift.ns[side]);
    else
        sr_output_string(out, "null");
}

static void put_change(sr_output *out, const sr_diff *diff, const sr_change *change)
{
    static const char *const counts[] = {
        [SR_AS_OFTEN] = "same", [SR_MORE_OFTEN] = "more", [SR_LESS_OFTEN] = "fewer"};
    sr_output_string(out, "\n{\"name\":");
    sr_json_put_string(out, sr_interned(&diff->names, change->name));
    sr_output_format(out, ",\"verdict\":\"%s\"", cli_verdict_name(change->verdict));
    put_number(out, "ratio", change->shift.ratio);
    put_number(out, "noise", change->shift.noise);
    sr_output_format(out, ",\"count_verdict\":\"%s\"", counts[change->count_verdict]);
    put_number(out, "count_ratio", change->count_ratio);
    put_number(out, "share", sr_larger_share(change));
    sr_output_format(out, ",\"role\":\"%s\",\"cause\":", sr_role_name(change->role));
    if (change->cause == SR_NONE)
        sr_output_string(out, "null");
    else
        sr_json_put_string(out, sr_interned(&diff->names, change->cause));
    put_presence(out, change, SR_BEFORE);
    put_presence(out, change, SR_AFTER);
    sr_output_string(out, "}");
}

static void put_header(sr_output *out, const cli_diff_view *view)
{
    static const char *const results[] = {[SR_GATE_PASSED] = "\"passed\"",
                                          [SR_GATE_FAILED] = "\"failed\"",
                                          [SR_GATE_UNDECIDED] = "\"undecided\""};
    sr_output_format(out, "{\"stat\":\"%s\",\"check\":%s", view->statistic,
                     view->gate ? results[view->gate->result] : "null");
    for (sr_side side = 0; side < SR_SIDES; side++) {
        const sr_diff_side *own = &view->diff->sides[side];
        sr_output_format(out,
                         ",\n\"%s\":{\"runs\":%zu,\"steps\":%.12g,\"lost_events\":%" PRIu64 "}",
                         sr_side_name(side), own->runs.count, own->steps, own->lost_events);
    }
}

int cli_print_diff_json(const cli_diff_view *view)
{
    const sr_diff *diff = view->diff;
    sr_output out;
    sreel_error error;
    if (sr_output_open_stdout(&out, &error) != SREEL_OK)
        return cli_fail(&error);
    put_header(&out, view);
    sr_output_string(&out, ",\n\"problems\":[");
    SR_EACH (problem, &diff->problems) {
        sr_output_string(&out, problem == diff->problems.items ? "" : ",");
        cli_put_json_problem(&out, sr_interned(&diff->texts, problem->kind), problem->count,
                             sr_interned(&diff->texts, problem->message));
    }
    sr_output_string(&out, "],\n\"changes\":[");
    SR_EACH (change, &diff->changes) {
        sr_output_string(&out, change == diff->changes.items ? "" : ",");
        put_change(&out, diff, change);
    }
    sr_output_string(&out, "]}\n");
    return sr_output_close(&out, &error) == SREEL_OK ? CLI_DONE : cli_fail(&error);
}
