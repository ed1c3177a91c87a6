#include "problems.h"

#include "terminal.h"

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
