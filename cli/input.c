#include "input.h"

#include "base/decimal.h"
#include "problems.h"
#include "progress.h"
#include "terminal.h"

static bool parse_time(const char *flag, const char *text, int64_t *ns)
{
    if (!text || sr_parse_time(text, ns)) {
        *ns = SR_MIN(*ns, SR_MAX_TIME);
        return true;
    }
    cli_say("%s takes a time from the trace's start, like 1.5s, 200ms, 30us or 10ns, not \"%s\"",
            flag, text);
    return false;
}

bool cli_load_options(cli_reading reading, sr_load_options *options)
{
    uint64_t max_bytes = 0;
    if (reading.max_memory_mb &&
        !cli_parse_megabytes("--max-memory-mb", reading.max_memory_mb, &max_bytes))
        return false;
    *options = (sr_load_options){reading.skips_args, max_bytes, cli_progress_start(),
                                 .skips_unreadable = reading.skips_unreadable};
    return true;
}

sreel_trace *cli_load(cli_arguments paths, cli_reading reading)
{
    int64_t from_ns = 0;
    int64_t to_ns = SR_MAX_TIME;
    if (!parse_time("--from", reading.from, &from_ns) || !parse_time("--to", reading.to, &to_ns))
        return NULL;
    if (from_ns >= to_ns) {
        cli_say("--to must be later than --from");
        return NULL;
    }
    sr_load_options options;
    if (!cli_load_options(reading, &options))
        return NULL;
    if (paths.count == 0) {
        cli_say("name a trace to read: a recording's folder, or a file");
        return NULL;
    }
    sreel_trace *trace;
    sreel_error error;
    sreel_status status =
        sr_load((const char *const *)paths.items, paths.count, options, &trace, &error);
    cli_progress_end();
    /* Before the window is cut, since a kernel's launch may lie outside it. */
    if (status == SREEL_OK && reading.narrowed_to && reading.narrowed_to->criteria.count > 0)
        status = sr_selection_narrow(reading.narrowed_to, trace, &error);
    if (status != SREEL_OK) {
        sr_trace_free(trace);
        cli_fail(&error);
        return NULL;
    }
    cli_say_problems(trace);
    if (from_ns > trace->end_ns - trace->start_ns)
        cli_say("warning: the trace lasts only %s, so nothing is after --from",
                sr_duration(trace->end_ns - trace->start_ns).text);
    if (reading.from || reading.to)
        sr_trace_keep_window(trace, trace->start_ns + from_ns,
                             reading.to ? trace->start_ns + to_ns : trace->end_ns);
    return trace;
}
