#include "export/text/report.h"

#include "export/text/table.h"

#include <inttypes.h>
#include <stdarg.h>

enum { MOST_ROWS = 8, MOST_STAGES = 32 };

typedef struct page {
    FILE *stream;
    const sreel_report *report;
    const sreel_trace *trace;
    const sr_figures *figures;
    sr_shortlist devices, ranks;       /* that get a row */
    char name[2 * SR_MAX_TITLE + 256]; /* of the row at hand */
} page;

static void print_line(FILE *stream, const char *lead, const char *text)
{
    fputs(lead, stream);
    sr_print_text(stream, sr_text_of(text));
    fputc('\n', stream);
}

SR_PRINTF(2, 3) static sr_text row_name(page *self, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(self->name, sizeof self->name, format, args);
    va_end(args);
    return sr_text_within(self->name, sizeof self->name - 8);
}

/** Gives its value as its name's suffix asks, and returns the rest of the name. */
static sr_text read_evidence(const sreel_evidence *evidence, sr_figure *value)
{
    sr_text name = sr_text_of(evidence->name);
    bool is_amount = evidence->value >= 0 && evidence->value < 9e18;
    *value = sr_figure_of("%.12g", evidence->value);
    if (sr_text_ends_with(name, SR_TEXT("_share"))) {
        *value = sr_percent(evidence->value);
        name.size -= strlen("_share");
    } else if (sr_text_ends_with(name, SR_TEXT("_bytes")) && is_amount) {
        *value = sr_size((uint64_t)evidence->value);
        name.size -= strlen("_bytes");
    } else if (sr_text_ends_with(name, SR_TEXT("_ns")) && is_amount) {
        *value = sr_duration((int64_t)evidence->value);
        name.size -= strlen("_ns");
    }
    return name;
}

static void print_measures(FILE *stream, const sreel_finding *finding)
{
    fprintf(stream, "  From %s, for %s", sr_duration(finding->start_ns).text,
            sr_duration(finding->duration_ns).text);
    sr_text before = SR_TEXT("");
    for (size_t i = 0; i < finding->evidence_count; i++) {
        sr_figure value;
        sr_text name = read_evidence(&finding->evidence[i], &value);
        if (i > 0 && sr_text_equal(name, before)) {
            fprintf(stream, " (%s)", value.text);
            continue;
        }
        fputs(i ? ", " : ": ", stream);
        for (size_t at = 0, size; at < name.size; at += size + 1) {
            size = SR_MIN(strcspn(name.data + at, "_"), name.size - at);
            sr_print_text(stream, (sr_text){name.data + at, size});
            fputc(' ', stream);
        }
        fputs(value.text, stream);
        before = name;
    }
    fputc('\n', stream);
}

static void print_finding(FILE *stream, const sreel_finding *finding, bool is_verdict)
{
    fputc('\n', stream);
    sr_print_text(stream, sr_text_of(finding->rule));
    if (finding->max_speedup > 0)
        fprintf(stream, ", up to %s", sr_ratio(finding->max_speedup).text);
    print_line(stream, ": ", finding->subject);
    if (!is_verdict)
        print_line(stream, "  ", finding->message);
    if (!is_verdict && *finding->advice)
        print_line(stream, "  ", finding->advice);
    print_measures(stream, finding);
}

static void print_rows(page *self, const char *const *headings, size_t count, size_t most,
                       sr_row_function *make_row)
{
    FILE *stream = self->stream;
    if (count == 0)
        return;
    fputc('\n', stream);
    sr_print_table(stream, headings, SR_MIN(count, most), make_row, self);
    if (count > most)
        fprintf(stream, "... and %s more; --json has all\n", sr_count(count - most).text);
}

#define HEADINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

static sr_text stage_row(void *context, size_t index, sr_figure *cells)
{
    const page *self = context;
    const sr_stage *stage = &self->figures->pipeline.stages.items[index];
    sreel_stage_info info = sr_describe_stage(&self->figures->pipeline, stage);
    bool has_marks = !self->figures->pipeline.is_inferred;
    int64_t threads = self->figures->pipeline.pools.items[stage->pool].threads;
    cells[0] = sr_count((uint64_t)info.concurrency);
    if (threads > info.concurrency)
        cells[0] = sr_figure_of("%s of %s", cells[0].text, sr_count((uint64_t)threads).text);
    cells[1] = sr_count((uint64_t)stage->items);
    cells[2] = sr_rate(info.items_per_second);
    cells[3] = stage->items ? sr_duration(stage->span_ns.p50) : sr_figure_of("-");
    cells[4] = stage->items ? sr_duration(stage->span_ns.p99) : sr_figure_of("-");
    cells[5] = sr_percent(info.busy_share);
    cells[6] =
        has_marks || info.starved_share > 0 ? sr_percent(info.starved_share) : sr_figure_of("-");
    cells[7] =
        has_marks || info.blocked_share > 0 ? sr_percent(info.blocked_share) : sr_figure_of("-");
    return sr_text_of(info.name);
}

static sr_text queue_row(void *context, size_t index, sr_figure *cells)
{
    page *self = context;
    const sr_queue *queue = &self->figures->queues.items[index];
    cells[0] = queue->counter->capacity > 0 ? sr_count((uint64_t)queue->counter->capacity)
                                            : sr_figure_of("-");
    cells[1] = sr_figure_of("%.1f", queue->mean_depth);
    cells[2] = sr_percent(queue->occupancy);
    cells[3] = sr_percent(queue->full_share);
    return row_name(self, "%s%s%s", sr_label_name(self->trace, queue->counter->label).data,
                    queue->taker ? ", into " : "",
                    queue->taker ? sr_stage_name(&self->figures->pipeline, queue->taker).data : "");
}

static sr_text name_device(page *self, const sr_device *device)
{
    sr_name_device(self->trace, &self->figures->devices, device, self->name);
    return sr_text_of(self->name);
}

static sr_text device_row(void *context, size_t index, sr_figure *cells)
{
    page *self = context;
    const sr_device *device = &self->figures->devices.all.items[self->devices.indexes[index]];
    int64_t window_ns = sr_length(device->whole.window);
    cells[0] = sr_count(device->whole.events);
    cells[1] = sr_duration(window_ns);
    cells[2] = sr_percent(sr_part(device->whole.compute_ns, window_ns));
    cells[3] = sr_percent(sr_part(device->whole.exposed_comm_ns, window_ns));
    cells[4] = sr_percent(sr_part(device->whole.exposed_copy_ns, window_ns));
    cells[5] = sr_percent(sr_part(window_ns - device->whole.busy_ns, window_ns));
    return name_device(self, device);
}

static sr_text idle_row(void *context, size_t index, sr_figure *cells)
{
    page *self = context;
    const sr_device *device = &self->figures->devices.all.items[self->devices.indexes[index]];
    for (sr_idle_cause cause = 0; cause < SR_IDLE_CAUSES; cause++)
        cells[cause] = device->whole.idle_ns[cause] ? sr_duration(device->whole.idle_ns[cause])
                                                    : sr_figure_of("-");
    return name_device(self, device);
}

static sr_text op_row(void *context, size_t index, sr_figure *cells)
{
    static const char *const remarks[] = {[SR_OPERATOR] = "",
                                          [SR_BARE_CALL] = "",
                                          [SR_GRAPH_LAUNCH] =
                                              " (a graph, whose ops the trace does not name)",
                                          [SR_NO_LAUNCH] = "(no launch in the trace)"};
    page *self = context;
    const sr_tallies *ops = &self->figures->devices.ops;
    const sr_tally *op = &ops->items[index];
    cells[0] = sr_count(op->calls);
    cells[1] = sr_count(op->events);
    cells[2] = sr_duration(op->total_ns);
    cells[3] = sr_percent(sr_part(op->total_ns, sr_tallies_total(ops)));
    return row_name(self, "%s%s", sr_name_text(&self->report->scene, op->name).data,
                    remarks[op->detail]);
}

static sr_text sync_row(void *context, size_t index, sr_figure *cells)
{
    page *self = context;
    const sr_tally *sync = &self->figures->devices.syncs.items[index];
    cells[0] = sr_count(sync->calls);
    cells[1] = sr_duration(sync->total_ns);
    return row_name(self, "%s%s%s", sr_name_text(&self->report->scene, sync->name).data,
                    sync->detail == SR_NONE ? "" : ", in ",
                    sr_name_text(&self->report->scene, sync->detail).data);
}

static sr_text node_row(void *context, size_t index, sr_figure *cells)
{
    page *self = context;
    const sr_node *node = &self->figures->graph.nodes.items[index];
    cells[0] = sr_count(node->calls);
    cells[1] = sr_duration(node->p50_ns);
    cells[2] = sr_percent(sr_part(node->time_ns, self->figures->graph.time_ns));
    cells[3] = sr_figure_of("%s", sr_placement_name(node->placement));
    return row_name(self, "%s (%s)", sr_string_text(self->trace, node->name).data,
                    sr_string_text(self->trace, node->op_type).data);
}

static sr_text op_type_row(void *context, size_t index, sr_figure *cells)
{
    const page *self = context;
    const sr_tally *type = &self->figures->graph.op_types.items[index];
    cells[0] = sr_count(type->events);
    cells[1] = sr_percent(sr_part(type->total_ns, self->figures->graph.time_ns));
    return sr_string_text(self->trace, type->name);
}

static sr_text rank_row(void *context, size_t index, sr_figure *cells)
{
    page *self = context;
    const sr_rank *rank = &self->figures->ranks.all.items[self->ranks.indexes[index]];
    cells[0] = sr_count(rank->collectives.count);
    cells[1] = sr_count(rank->matched);
    cells[2] = sr_count(rank->late_count);
    cells[3] = sr_duration(sr_cover_length(&rank->late));
    return rank->number >= 0 ? row_name(self, "%" PRId64, rank->number)
                             : row_name(self, "process %" PRId64, rank->pid);
}

/** A pid says little in a job of many machines. */
static sr_figure rank_suffix(const sr_process *process)
{
    return process->rank >= 0 ? sr_figure_of(", rank %" PRId64, process->rank) : (sr_figure){0};
}

static sr_text peaks_row(void *context, size_t index, sr_figure *cells)
{
    page *self = context;
    const sr_process_peaks *peaks = &self->figures->peaks.items[index];
    for (size_t kind = 0; kind < SR_PEAK_KINDS; kind++) {
        bool is_time = sr_text_ends_with(sr_text_of(sr_peak_counters[kind]), SR_TEXT("_ns"));
        int64_t peak = peaks->of[kind];
        cells[kind] = peak < 0  ? sr_figure_of("-")
                      : is_time ? sr_duration(peak)
                                : sr_size((uint64_t)peak);
    }
    const sr_process *process = &self->trace->processes.items[peaks->process];
    return row_name(self, "%" PRId64 " %s%s", process->pid,
                    sr_string_text(self->trace, process->name).data, rank_suffix(process).text);
}

static sr_text open_row(void *context, size_t index, sr_figure *cells)
{
    page *self = context;
    sr_span_ref open = self->figures->open_at_end.items[index];
    char title[SR_MAX_TITLE];
    sr_track_title(self->trace, &self->trace->tracks.items[open.track], title);
    const sr_process *process = sr_process_of(self->trace, open.track);
    cells[0] = sr_figure_of("%" PRId64, process->pid);
    cells[1] = sr_duration(sr_span_at(self->trace, open)->duration_ns);
    return row_name(self, "%s%s: %s", title, rank_suffix(process).text,
                    sr_span_name(self->trace, open).data);
}

static void print_steps(FILE *stream, const sr_steps *steps)
{
    if (steps->count == 0)
        return;
    fprintf(stream, "\n%s step%s in %s, with %s of it waiting for input.",
            sr_count(steps->count).text, sr_plural(steps->count, "s"),
            sr_duration(steps->total_ns).text,
            sr_percent(sr_part(steps->input_wait_ns, steps->total_ns)).text);
    if (steps->warm_up_count > 0)
        fprintf(stream, " Warm-up: %s step%s, %s.", sr_count(steps->warm_up_count).text,
                sr_plural(steps->warm_up_count, "s"), sr_duration(steps->warm_up_ns).text);
    fprintf(stream, " Steady: p50 %s, p99 %s.\n", sr_duration(steps->steady.p50).text,
            sr_duration(steps->steady.p99).text);
}

static void print_decoding(FILE *stream, const sr_decoding *decoding)
{
    if (decoding->frames == 0)
        return;
    fprintf(stream,
            "\n%s frame%s decoded, at %s a second. Decode latency: p50 %s, p99 %s, max %s.\n",
            sr_count((uint64_t)decoding->frames).text, sr_plural((uint64_t)decoding->frames, "s"),
            sr_rate(decoding->frames_per_second).text, sr_duration(decoding->latency_ns.p50).text,
            sr_duration(decoding->latency_ns.p99).text, sr_duration(decoding->latency_ns.max).text);
    fprintf(
        stream, "Blocked on the decoder: %s, or %s of the time of the threads that wait for it.\n",
        sr_duration(decoding->blocking.total_ns).text, sr_percent(decoding->blocking.share).text);
}

static double share_not_computing(const sr_figures *figures, size_t index)
{
    const sr_device_times *times = &figures->devices.all.items[index].whole;
    return 1 - sr_part(times->compute_ns, sr_length(times->window));
}

static double lateness(const sr_figures *figures, size_t index)
{
    return (double)sr_cover_length(&figures->ranks.all.items[index].late);
}

/** All in their order, if they fit; or else the worst, the worst first. */
static sr_shortlist choose_rows(const sr_figures *figures, size_t count,
                                double (*badness)(const sr_figures *, size_t))
{
    sr_shortlist rows = {.most = MOST_ROWS};
    for (size_t i = 0; i < count; i++)
        sr_shortlist_offer(&rows, i, count > MOST_ROWS ? badness(figures, i) : 0);
    return rows;
}

static void print_device_range(FILE *stream, const sr_figures *figures)
{
    size_t count = figures->devices.all.count;
    double *shares = count > MOST_ROWS ? calloc(count, sizeof *shares) : NULL;
    if (!shares)
        return;
    for (size_t i = 0; i < count; i++)
        shares[i] = 1 - share_not_computing(figures, i);
    double median = sr_median(shares, count);
    fprintf(stream,
            "\n%s devices compute for %s to %s of their time, and the median one for %s. The least "
            "first:\n",
            sr_count(count).text, sr_percent(shares[0]).text, sr_percent(shares[count - 1]).text,
            sr_percent(median).text);
    free(shares);
}

static void print_figures(page *self, const sr_figures *figures)
{
    FILE *stream = self->stream;
    const sr_devices *devices = &figures->devices;
    print_rows(self,
               HEADINGS("workers", "items", "per s", "p50", "p99", "busy", "starved", "blocked",
                        figures->pipeline.is_inferred ? "stage, from plain spans" : "stage"),
               figures->pipeline.stages.count, MOST_STAGES, stage_row);
    print_rows(self, HEADINGS("capacity", "mean", "not empty", "full", "queue"),
               figures->queues.count, MOST_STAGES, queue_row);
    if (figures->items.count > 0)
        fprintf(stream, "\n%s items from end to end: p50 %s, p99 %s, max %s.\n",
                sr_count(figures->items.count).text,
                sr_duration(figures->items.latency_ns.p50).text,
                sr_duration(figures->items.latency_ns.p99).text,
                sr_duration(figures->items.latency_ns.max).text);
    print_decoding(stream, &figures->decoding);
    print_steps(stream, &figures->steps);
    self->devices = choose_rows(figures, devices->all.count, share_not_computing);
    self->ranks = choose_rows(figures, figures->ranks.all.count, lateness);
    print_device_range(stream, figures);
    print_rows(
        self,
        HEADINGS("events", "window", "compute", "exposed comm", "exposed copies", "idle", "device"),
        devices->all.count, MOST_ROWS, device_row);
    print_rows(
        self,
        HEADINGS("input", "sync", "host", "queued", "unobserved", "unknown", "idle, by cause"),
        devices->all.count, MOST_ROWS, idle_row);
    print_rows(self, HEADINGS("calls", "events", "device time", "share", "launched by"),
               devices->ops.count, MOST_ROWS, op_row);
    print_rows(self, HEADINGS("calls", "blocked", "waiting for a device"), devices->syncs.count,
               MOST_ROWS / 2, sync_row);
    print_rows(self, HEADINGS("calls", "p50", "share", "on", "node"), figures->graph.nodes.count,
               MOST_ROWS, node_row);
    print_rows(self, HEADINGS("nodes", "share", "op type"), figures->graph.op_types.count,
               MOST_ROWS, op_type_row);
    if (figures->ranks.matches > 0)
        print_rows(self, HEADINGS("collectives", "matched", "late to", "late by", "rank"),
                   figures->ranks.all.count, MOST_ROWS, rank_row);
    print_rows(self,
               HEADINGS("resident", "proportional", "device", "read", "written", "I/O wait",
                        "run queue", "throttled", "process"),
               figures->peaks.count, MOST_ROWS, peaks_row);
    print_rows(self, HEADINGS("pid", "for", "still open when the trace ended"),
               figures->open_at_end.count, MOST_STAGES, open_row);
}

void sr_print_verdict(FILE *stream, const sreel_report *report)
{
    SR_EACH (doubt, &report->doubts)
        if (doubt->caution)
            print_line(stream, "Caution: ", doubt->caution);
    print_line(stream, "", report->verdict);
}

void sr_print_evidence(FILE *stream, const sreel_report *report)
{
    page self = {stream, report, report->scene.trace, .figures = &report->figures};
    SR_EACH (finding, &report->findings)
        print_finding(stream, &finding->info, &finding->info == sr_deciding_finding(report));
    print_figures(&self, &report->figures);
}
