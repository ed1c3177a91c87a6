#include "export/export.h"
#include "input.h"
#include "terminal.h"

#include <sys/stat.h>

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

static bool is_same_file(const char *one, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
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
    SR_EACH (path, &paths)
        if (is_same_file(*path, output)) {
            cli_say("%s is an input; write to another name", output);
            return CLI_BAD_INPUT;
        }
    sreel_trace *trace = cli_load(paths, reading);
    if (!trace)
        return CLI_BAD_INPUT;
    sreel_status status = (raw ? sr_export_raw : sr_export)(trace, output, &error);
    sr_trace_free(trace);
    if (status != SREEL_OK)
        return cli_fail(&error);
    struct stat written;
    if (stat(output, &written) == 0)
        cli_say("wrote %s (%s)", output, sr_size((uint64_t)written.st_size).text);
    return CLI_DONE;
}

const cli_command cli_convert = {
    .name = "convert",
    .synopsis = "TRACE... -o OUT",
    .purpose = "Write traces as one file, for Perfetto or another tool",
    .options = options,
    .run = run,
};
