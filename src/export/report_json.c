#include "export/report_json.h"

#include "export/json_writer.h"

#include <inttypes.h>

static void put_name(writer *self, const char *key, uint32_t name)
{
    put_string(self, key, name == SR_NONE ? NULL : sr_name_text(&self->report->scene, name).data);
}

static void put_rank(writer *self, int64_t rank)
{
    if (rank >= 0)
        put_int(self, "rank", rank);
    else
        put_null(self, "rank");
}

static void put_interval(writer *self, sr_interval time)
{
    put_int(self, "start_ns", time.start_ns - self->trace->start_ns);
    put_int(self, "duration_ns", sr_length(time));
}

static void put_spread(writer *self, sr_spread spread)
{
    put_int(self, "p50_ns", spread.p50);
    put_int(self, "p99_ns", spread.p99);
    put_int(self, "max_ns", spread.max);
}

static void put_findings(writer *self)
{
    EACH_OBJECT (self, "findings", found, &self->report->findings) {
        const sreel_finding *finding = &found->info;
        put_string(self, "rule", finding->rule);
        put_string(self, "subject", finding->subject);
        put_string(self, "message", finding->message);
        put_string(self, "advice", finding->advice);
        put_real(self, "max_speedup", finding->max_speedup > 0 ? finding->max_speedup : NAN);
        put_int(self, "start_ns", finding->start_ns);
        put_int(self, "duration_ns", finding->duration_ns);
        begin(self, "evidence", "{");
        for (size_t i = 0; i < rows_of(self, finding->evidence_count); i++)
            put_real(self, finding->evidence[i].name, finding->evidence[i].value);
        end(self, "}");
    }
    EACH_OBJECT (self, "problems", doubt, &self->report->doubts) {
        put_string(self, "kind", doubt->kind);
        put_count(self, "count", doubt->count);
        put_string(self, "message", doubt->message);
        put_string(self, "caution", doubt->caution);
    }
}

static void put_gaps(writer *self, const sr_device *device)
{
    sr_gap gaps[SR_LONGEST_GAPS];
    size_t count = sr_longest_gaps(device, gaps);
    SR_VEC(sr_gap) longest = {gaps, count, SR_LONGEST_GAPS};
    begin(self, "idle_ns_by_cause", "{");
    for (sr_idle_cause cause = 0; cause < SR_IDLE_CAUSES; cause++)
        put_int(self, sr_idle_cause_name(cause), device->whole.idle_ns[cause]);
    end(self, "}");
    EACH_OBJECT (self, "longest_gaps", gap, &longest) {
        put_interval(self, gap->time);
        put_string(self, "cause", sr_idle_cause_name(gap->cause));
    }
}

static void put_devices(writer *self, const sr_devices *devices)
{
    static const char *const kinds[] = {[SR_OPERATOR] = "op",
                                        [SR_BARE_CALL] = "call",
                                        [SR_GRAPH_LAUNCH] = "graph",
                                        [SR_NO_LAUNCH] = "unknown"};
    EACH_OBJECT (self, "devices", device, &devices->all) {
        const sr_device_times *times = &device->whole;
        put_int(self, "id", device->id);
        put_rank(self, device->rank);
        put_text(self, "host", sr_string_text(self->trace, device->host));
        put_count(self, "events", times->events);
        put_int(self, "window_ns", sr_length(times->window));
        put_int(self, "busy_ns", times->busy_ns);
        put_int(self, "idle_ns", sr_length(times->window) - times->busy_ns);
        put_int(self, "compute_ns", times->compute_ns);
        put_int(self, "comm_ns", times->comm_ns);
        put_int(self, "exposed_comm_ns", times->exposed_comm_ns);
        put_int(self, "memcpy_ns", times->copy_ns);
        put_int(self, "exposed_memcpy_ns", times->exposed_copy_ns);
        put_int(self, "median_kernel_ns", device->median_kernel_ns);
        put_gaps(self, device);
    }
    EACH_OBJECT (self, "ops", op, &devices->ops) {
        put_name(self, "name", op->name);
        put_string(self, "kind", kinds[op->detail]);
        put_count(self, "calls", op->calls);
        put_count(self, "events", op->events);
        put_int(self, "device_ns", op->total_ns);
    }
    EACH_OBJECT (self, "syncs", sync, &devices->syncs) {
        put_name(self, "name", sync->name);
        put_name(self, "op", sync->detail);
        put_count(self, "calls", sync->calls);
        put_int(self, "total_ns", sync->total_ns);
    }
}

static void put_steps(writer *self, const sr_steps *steps)
{
    begin(self, "steps", "{");
    put_count(self, "count", steps->count);
    put_int(self, "total_ns", steps->total_ns);
    put_int(self, "input_wait_ns", steps->input_wait_ns);
    put_count(self, "warm_up_count", steps->warm_up_count);
    put_int(self, "warm_up_ns", steps->warm_up_ns);
    put_count(self, "steady_count", steps->steady_count);
    put_spread(self, steps->steady);
    end(self, "}\n");
}

static void put_decoding(writer *self, const sr_decoding *decoding)
{
    begin(self, "decoding", "{");
    put_int(self, "frames", decoding->frames);
    put_real(self, "frames_per_second", decoding->frames_per_second);
    put_spread(self, decoding->latency_ns);
    put_int(self, "blocked_ns", decoding->blocking.total_ns);
    put_real(self, "blocked_share", decoding->blocking.share);
    end(self, "}\n");
}

static void put_pipeline(writer *self, const sr_figures *figures)
{
    const sr_pipeline *pipeline = &figures->pipeline;
    EACH_OBJECT (self, "stages", stage, &pipeline->stages) {
        sreel_stage_info info = sr_describe_stage(pipeline, stage);
        put_string(self, "name", info.name);
        put_int(self, "concurrency", info.concurrency);
        put_int(self, "threads", pipeline->pools.items[stage->pool].threads);
        put_int(self, "items", stage->items);
        put_real(self, "items_per_second", info.items_per_second);
        put_real(self, "busy_share", info.busy_share);
        put_real(self, "starved_share", info.starved_share);
        put_real(self, "blocked_share", info.blocked_share);
        put_spread(self, stage->span_ns);
    }
    EACH_OBJECT (self, "queues", queue, &figures->queues) {
        put_text(self, "name", sr_label_name(self->trace, queue->counter->label));
        put_string(self, "stage", queue->taker ? sr_stage_name(pipeline, queue->taker).data : NULL);
        put_int(self, "capacity", queue->counter->capacity);
        put_real(self, "mean_depth", queue->mean_depth);
        put_real(self, "occupancy", queue->occupancy);
        put_real(self, "full_share", queue->full_share);
    }
    begin(self, "items", "{");
    put_count(self, "count", figures->items.count);
    put_spread(self, figures->items.latency_ns);
    end(self, "}\n");
}

static void put_graph(writer *self, const sr_graph *graph)
{
    EACH_OBJECT (self, "nodes", node, &graph->nodes) {
        put_text(self, "name", sr_string_text(self->trace, node->name));
        put_text(self, "op_type", sr_string_text(self->trace, node->op_type));
        put_string(self, "placement", sr_placement_name(node->placement));
        put_count(self, "calls", node->calls);
        put_int(self, "p50_ns", node->p50_ns);
        put_real(self, "share", sr_part(node->time_ns, graph->time_ns));
    }
    EACH_OBJECT (self, "op_types", type, &graph->op_types) {
        put_text(self, "name", sr_string_text(self->trace, type->name));
        put_count(self, "nodes", type->events);
        put_real(self, "share", sr_part(type->total_ns, graph->time_ns));
    }
}

static void put_ranks(writer *self, const sr_ranks *ranks)
{
    EACH_OBJECT (self, "ranks", rank, &ranks->all) {
        put_rank(self, rank->number);
        put_int(self, "pid", rank->pid);
        put_count(self, "collectives", rank->collectives.count);
        put_count(self, "matched", rank->matched);
        put_count(self, "late", rank->late_count);
        put_int(self, "late_ns", sr_cover_length(&rank->late));
    }
}

static void put_peaks(writer *self, const sr_peaks *all)
{
    EACH_OBJECT (self, "resources", peaks, all) {
        const sr_process *process = &self->trace->processes.items[peaks->process];
        put_text(self, "name", sr_string_text(self->trace, process->name));
        put_rank(self, process->rank);
        put_int(self, "pid", process->pid);
        for (size_t kind = 0; kind < SR_PEAK_KINDS; kind++) {
            const char *key = sr_peak_counters[kind] + strlen("sreel.");
            if (peaks->of[kind] < 0)
                put_null(self, key);
            else
                put_int(self, key, peaks->of[kind]);
        }
    }
}

void sr_put_cut_report_json(sr_output *out, const sreel_report *report, sr_json_cuts cuts)
{
    const sreel_trace *trace = report->scene.trace;
    writer self = {out, cuts, report, trace, .is_first = false};
    sr_output_format(out, "{\"origin_ns\":\"%" PRId64 "\"", trace->start_ns);
    put_int(&self, "duration_ns", trace->end_ns - trace->start_ns);
    put_count(&self, "lost_events", sr_trace_lost_events(trace));
    put_string(&self, "verdict", report->verdict);
    put_findings(&self);
    put_steps(&self, &report->figures.steps);
    put_devices(&self, &report->figures.devices);
    put_decoding(&self, &report->figures.decoding);
    put_pipeline(&self, &report->figures);
    put_graph(&self, &report->figures.graph);
    put_ranks(&self, &report->figures.ranks);
    put_peaks(&self, &report->figures.peaks);
    EACH_OBJECT (&self, "open_at_end", open, &report->figures.open_at_end) {
        char title[SR_MAX_TITLE];
        sr_track_title(trace, &trace->tracks.items[open->track], title);
        put_string(&self, "thread", title);
        put_rank(&self, sr_process_of(trace, open->track)->rank);
        put_int(&self, "pid", sr_process_of(trace, open->track)->pid);
        put_text(&self, "name", sr_span_name(trace, *open));
        put_interval(&self, sr_span_interval(sr_span_at(trace, *open)));
    }
    sr_output_string(out, "}\n");
}

void sr_put_report_json(sr_output *out, const sreel_report *report)
{
    sr_put_cut_report_json(out, report, SR_UNCUT);
}
