#include "export/export.h"
#include "input.h"
#include "output.h"
#include "terminal.h"

static const char *output, *raw;
static cli_reading reading;

static const cli_option *options(void)
{
    static const cli_option table[] = {
        {"output", 'o', "OUT",
         "the file to write: .pftrace, .json, .json.gz, .sqlite, .csv or .sreel", .value = &output},
        CLI_READING_OPTIONS(reading),
        CLI_RAW_OPTION(raw),
        {0},
    };
    return table;
}

static int run(cli_arguments paths)
{
    sreel_error error;
    if (!output) {
        cli_say("name the file to write, as in -o trace.pftrace");
        return CLI_BAD_INPUT;
    }
    if (sr_export_check_suffix(output, &error) != SREEL_OK)
        return cli_fail(&error);
    if (!cli_spares_inputs(output, (const char *const *)paths.items, paths.count))
        return CLI_BAD_INPUT;
    sreel_trace *trace = cli_load(paths, reading);
    if (!trace)
        return CLI_BAD_INPUT;
    sreel_status status = (raw ? sr_export_raw : sr_export)(trace, output, &error);
    sr_trace_free(trace);
    if (status != SREEL_OK)
        return cli_fail(&error);
    cli_say_written(output);
    return CLI_DONE;
}

const cli_command cli_convert = {
    .name = "convert",
    .synopsis = "TRACE... -o OUT",
    .purpose = "Write traces as one file, for Perfetto or another tool",
    .options = options,
    .run = run,
};
