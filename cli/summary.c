#include "analyze/summary.h"
#include "filters.h"
#include "input.h"
#include "problems.h"
#include "table.h"
#include "wire/json_out.h"

#include <inttypes.h>

enum { DEFAULT_TOP = 30 };

static const char *const grouping_names[] = {
    [SR_BY_NAME] = "name", [SR_BY_CATEGORY] = "category", [SR_BY_THREAD] = "thread"};

static const char *by, *top, *exact, *json;
static cli_filters filters;
static cli_reading reading;

static const cli_option *options(void)
{
    static const cli_option table[] = {
        {"by", 0, "name|category|thread", "what a row is (default: name)", .value = &by},
        {"top", 0, "N", "show the N largest rows; 0 shows all (default: 30)", .value = &top},
        {"exact", 0, NULL, "keep names as they are, and pseudo-spans too", .value = &exact},
        CLI_FILTER_OPTIONS(filters),
        CLI_READING_OPTIONS(reading),
        {"json", 0, NULL, "print JSON, with all rows unless --top is given", .value = &json},
        {0},
    };
    return table;
}

typedef struct view {
    const sreel_trace *trace;
    sr_grouping grouping;
    sr_summary summary;

} view;

static sr_text make_row(void *context, size_t index, sr_figure *cells)
{
    view *self = context;
    const sr_summary_row *row = &self->summary.rows.items[index];

    cells[0] = sr_count(row->count);
    cells[1] = sr_duration(row->total_ns);
    cells[2] = sr_duration(row->self_ns);
    snprintf(cells[3].text, sizeof cells[3].text, "%.1f%%", 100 * sr_share(&self->summary, row));
    cells[4] = sr_duration(row->p50_ns);
    cells[5] = sr_duration(row->p99_ns);
    cells[6] = sr_duration(row->max_ns);
    sr_text title = sr_interned(&self->summary.titles, row->title);
    return title.size > 0 ? title : SR_TEXT("(none)");
}

/** That of the first process that has one; `sreel query` has them all. */
static void print_start_time(const sreel_trace *trace)
{
    SR_EACH (process, &trace->processes)
        if (process->start_time) {
            fputs("The application started at ", stdout);
            cli_put_text(stdout, sr_string_text(trace, process->start_time));
            putchar('\n');
            return;
        }
}

static int print_table(view *self, size_t limit)
{
    const sreel_trace *trace = self->trace;
    size_t rows = SR_MIN(self->summary.rows.count, limit);
    size_t tracks = 0;
    SR_EACH (track, &trace->tracks)
        tracks += track->lane == 0 && track->spans.count > 0;
    printf("%s span%s in %s, on %s track%s of %s process%s\n", sr_count(self->summary.spans).text,
           sr_plural(self->summary.spans, "s"), sr_duration(trace->end_ns - trace->start_ns).text,
           sr_count(tracks).text, sr_plural(tracks, "s"), sr_count(trace->processes.count).text,
           sr_plural(trace->processes.count, "es"));
    print_start_time(trace);
    if (rows > 0) {
        putchar('\n');
        cli_print_table((const char *[]){"count", "total", "self", "share", "p50", "p99", "max",
                                         grouping_names[self->grouping], NULL},
                        rows, make_row, self);
    }
    if (rows < self->summary.rows.count)
        printf("... and %s more; --top 0 shows all\n",
               sr_count(self->summary.rows.count - rows).text);
    return cli_finish_stdout();
}

static void put_json_rows(sr_output *out, view *self, size_t limit)
{
    sr_output_format(out, ",\n\"by_%s\":{", grouping_names[self->grouping]);
    for (size_t i = 0; i < SR_MIN(self->summary.rows.count, limit); i++) {
        const sr_summary_row *row = &self->summary.rows.items[i];
        sr_output_string(out, i ? ",\n" : "\n");
        sr_json_put_string(out, sr_interned(&self->summary.titles, row->title));
        sr_output_format(out,
                         ":{\"count\":%" PRIu64 ",\"total_ns\":%" PRId64 ",\"self_ns\":%" PRId64
                         ",\"p50_ns\":%" PRId64 ",\"p99_ns\":%" PRId64 ",\"max_ns\":%" PRId64
                         ",\"share\":%.6f}",
                         row->count, row->total_ns, row->self_ns, row->p50_ns, row->p99_ns,
                         row->max_ns, sr_share(&self->summary, row));
    }
    sr_output_string(out, "}");
}

static void put_json_totals(sr_output *out, const view *self)
{
    const sreel_trace *trace = self->trace;
    sr_output_format(out,
                     "{\"origin_ns\":\"%" PRId64 "\",\"duration_ns\":%" PRId64 ",\"spans\":%" PRIu64
                     ",\"unfinished\":%" PRIu64 ",\"lost_events\":%" PRIu64 ",\n\"problems\":",
                     trace->start_ns, trace->end_ns - trace->start_ns, self->summary.spans,
                     self->summary.unfinished, sr_trace_lost_events(trace));
    cli_put_json_problems(out, trace);
}

/** `by_name` is always there, whatever else is asked for. */
static int print_json(view *self, size_t limit)
{
    view by_name = {.trace = self->trace, .grouping = SR_BY_NAME};
    sr_output out;
    sreel_error error;
    sreel_status status = SREEL_OK;
    if (self->grouping != SR_BY_NAME)
        status = sr_summarize(self->trace, SR_BY_NAME, true, &by_name.summary, &error);
    if (status == SREEL_OK)
        status = sr_output_open_stdout(&out, &error);
    if (status == SREEL_OK) {
        put_json_totals(&out, self);
        if (self->grouping != SR_BY_NAME)
            put_json_rows(&out, &by_name, limit);
        put_json_rows(&out, self, limit);
        sr_output_string(&out, "}\n");
        status = sr_output_close(&out, &error);
    }
    sr_summary_release(&by_name.summary);
    return status == SREEL_OK ? CLI_DONE : cli_fail(&error);
}

static bool parse_grouping(sr_grouping *grouping)
{
    for (*grouping = SR_BY_NAME; *grouping < SR_COUNTOF(grouping_names); ++*grouping)
        if (!by || strcmp(by, grouping_names[*grouping]) == 0)
            return true;
    cli_say("--by takes name, category or thread, not \"%s\"", by);
    return false;
}

static bool parse_limit(size_t *limit)
{
    *limit = json ? SIZE_MAX : DEFAULT_TOP;
    if (!top)
        return true;
    if (!*top || top[strspn(top, "0123456789")] != '\0') {
        cli_say("--top takes a whole number, not \"%s\"", top);
        return false;
    }
    size_t number = strtoull(top, NULL, 10);
    *limit = number ? number : SIZE_MAX;
    return true;
}

static int run(cli_arguments paths)
{
    view self = {0};
    size_t limit;
    if (!parse_grouping(&self.grouping) || !parse_limit(&limit))
        return CLI_BAD_INPUT;
    cli_reading own = reading;
    own.skips_args = true;
    sr_selection selection = {0};
    own.narrowed_to = &selection;
    sreel_trace *trace = cli_parse_filters(&filters, &selection) ? cli_load(paths, own) : NULL;
    sr_selection_release(&selection);
    if (!trace)
        return CLI_BAD_INPUT;
    self.trace = trace;
    sreel_error error;
    bool is_exact = exact || (json && self.grouping == SR_BY_NAME);
    int status = sr_summarize(trace, self.grouping, is_exact, &self.summary, &error) != SREEL_OK
                     ? cli_fail(&error)
                     : (json ? print_json : print_table)(&self, limit);
    sr_summary_release(&self.summary);
    sr_trace_free(trace);
    return status;
}

const cli_command cli_summary = {
    .name = "summary",
    .synopsis = "TRACE...",
    .purpose = "Show where the time goes",
    .options = options,
    .run = run,
};
