#include "problems.h"

#include "terminal.h"
#include "wire/json_out.h"

#include <inttypes.h>

void cli_say_problems(const sreel_trace *trace)
{
    SR_EACH (problem, &trace->problems) {
        const char *message = sr_string_text(trace, problem->message).data;
        if (problem->count == 1)
            cli_say("warning: %s", message);
        else
            cli_say("warning: %s (%s in all)", message, sr_count(problem->count).text);
    }
    uint64_t lost = sr_trace_lost_events(trace);
    if (lost > 0)
        cli_say("warning: %s event%s lost", sr_count(lost).text, lost == 1 ? " was" : "s were");
}

static void put_problem(sr_output *out, sr_text kind, uint64_t count, sr_text message)
{
    sr_output_string(out, "\n{\"kind\":");
    sr_json_put_string(out, kind);
    sr_output_format(out, ",\"count\":%" PRIu64 ",\"message\":", count);
    sr_json_put_string(out, message);
    sr_output_string(out, "}");
}

void cli_put_json_problems(sr_output *out, const sreel_trace *trace)
{
    sr_output_string(out, "[");
    SR_EACH (problem, &trace->problems) {
        sr_output_string(out, problem == trace->problems.items ? "" : ",");
        put_problem(out, sr_string_text(trace, problem->kind), problem->count,
                    sr_string_text(trace, problem->message));
    }
    sr_output_string(out, "]");
}
