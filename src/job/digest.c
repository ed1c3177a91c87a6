#include "job/digest.h"

#include "base/error.h"
#include "job/findings.h"

typedef struct reducer {
    sreel_report *report;
    sr_scene *scene;
    const sreel_trace *trace;
    const sr_figures *figures;
    sr_digest *digest;
} reducer;

#define ADD_ROW(self, table, ...) SR_SCENE_PUSH((self)->scene, &(self)->digest->table, __VA_ARGS__)

static sr_string keep(reducer *self, sr_text text)
{
    sr_string string = sr_intern(&self->digest->strings, text.data, text.size);
    return sr_scene_check(self->scene, string != SR_NONE) ? string : 0;
}

static sr_string keep_said(reducer *self, const char *said)
{
    return said ? keep(self, sr_text_of(said)) : 0;
}

static sr_string keep_string(reducer *self, sr_string string)
{
    return keep(self, sr_string_text(self->trace, string));
}

static uint32_t keep_name(reducer *self, uint32_t name)
{
    return name == SR_NONE ? SR_NONE : keep(self, sr_name_text(self->scene, name));
}

static bool has_roles(const sr_track *track)
{
    SR_EACH (span, &track->spans)
        if (span->role != SREEL_ROLE_NONE && span->role != SREEL_ROLE_PSEUDO)
            return true;
    return false;
}

static void add_owners(reducer *self)
{
    sr_interner seen = {0};
    SR_EACH (process, &self->trace->processes)
        if (process->rank >= 0 &&
            sr_interner_add(&seen, &process->rank, sizeof process->rank) != SR_SEEN_BEFORE)
            ADD_ROW(self, rank_numbers, process->rank);
    sr_interner_release(&seen);
    SR_EACH (track, &self->trace->tracks)
        if (self->trace->processes.items[track->process].rank < 0 && has_roles(track))
            self->digest->totals.has_work_of_no_rank = true;
}

static void add_processes(reducer *self)
{
    SR_EACH (process, &self->trace->processes)
        ADD_ROW(self, processes,
                (sr_process_row){keep_string(self, process->name), keep_string(self, process->host),
                                 process->rank, process->pid});
    SR_EACH (peaks, &self->figures->peaks)
        ADD_ROW(self, peaks, *peaks);
}

static void add_ranks_and_steps(reducer *self)
{
    const sr_steps *steps = &self->figures->steps;
    sr_digest_totals *totals = &self->digest->totals;
    sr_ranks ranks;
    sr_reduce_ranks(self->scene, &ranks);
    SR_EACH (rank, &ranks.all) {
        ADD_ROW(self, ranks,
                (sr_rank_row){rank->number, rank->pid, rank->window, rank->collectives.count});
        SR_EACH (collective, &rank->collectives)
            ADD_ROW(self, collectives, *collective);
    }
    totals->expected_ranks = ranks.expected;
    sr_add_step_rows(self->scene, self->figures, &ranks, self->digest);
    sr_ranks_release(&ranks);
    SR_EACH (step, &self->digest->steps)
        step->name = keep_string(self, step->name);
    totals->step_name = keep_name(self, steps->name);
    totals->steps = steps->count;
    totals->step_ns = steps->total_ns;
    totals->input_wait_ns = steps->input_wait_ns;
    totals->warm_up_steps = steps->warm_up_count;
    totals->warm_up_ns = steps->warm_up_ns;
}

static sr_tally renamed(reducer *self, sr_tally tally, bool detail_is_name)
{
    tally.name = keep_name(self, tally.name);
    tally.detail = detail_is_name ? keep_name(self, tally.detail) : tally.detail;
    return tally;
}

static void add_devices(reducer *self)
{
    const sr_devices *devices = &self->figures->devices;
    SR_EACH (device, &devices->all) {
        sr_device_row row = {.id = device->id,
                             .host = keep_string(self, device->host),
                             .rank = device->rank,
                             .pid = device->pid,
                             .whole = device->whole,
                             .steady = device->steady,
                             .median_kernel_ns = device->median_kernel_ns};
        row.gap_count = sr_longest_gaps(device, row.longest_gaps);
        ADD_ROW(self, devices, row);
    }
    SR_EACH (op, &devices->ops)
        ADD_ROW(self, ops, renamed(self, *op, false));
    SR_EACH (kernel, &devices->kernels)
        ADD_ROW(self, kernels, renamed(self, *kernel, false));
    SR_EACH (sync, &devices->syncs)
        ADD_ROW(self, syncs, renamed(self, *sync, true));
    self->digest->totals.launch_calls = devices->launch_calls;
}

static void add_pipeline(reducer *self)
{
    const sr_pipeline *pipeline = &self->figures->pipeline;
    SR_EACH (stage, &pipeline->stages) {
        const sr_pool *pool = &pipeline->pools.items[stage->pool];
        const sr_stage *first = pipeline->stages.items;
        while (first->pool != stage->pool)
            first++;
        ADD_ROW(self, stages,
                (sr_stage_row){keep(self, sr_stage_name(pipeline, stage)),
                               keep(self, sr_stage_name(pipeline, first)), stage->first_ns,
                               stage->items, stage->work_ns, stage->span_ns, stage->has_own_spans,
                               pool->workers, pool->threads, pool->busy_ns, pool->starved_ns,
                               pool->blocked_ns});
    }
    SR_EACH (queue, &self->figures->queues)
        ADD_ROW(self, queues,
                (sr_queue_row){keep(self, sr_label_name(self->trace, queue->counter->label)),
                               queue->taker ? keep(self, sr_stage_name(pipeline, queue->taker))
                                            : SR_NONE,
                               queue->counter->capacity, queue->mean_depth, queue->occupancy,
                               queue->full_share});
    sr_digest_totals *totals = &self->digest->totals;
    totals->has_marks = pipeline->has_marks;
    totals->has_inferred_stages = pipeline->is_inferred;
    totals->pipeline_window = pipeline->stages.count > 0 ? pipeline->window : SR_NO_INTERVAL;
    totals->decoding = self->figures->decoding;
    totals->items = self->figures->items;
}

static void add_nodes(reducer *self)
{
    SR_EACH (node, &self->figures->graph.nodes) {
        sr_node row = *node;
        row.name = keep_string(self, node->name);
        row.op_type = keep_string(self, node->op_type);
        ADD_ROW(self, nodes, row);
    }
}

static sr_unfinished_row unfinished_row(reducer *self, sr_span_ref span)
{
    char title[SR_MAX_TITLE];
    sr_track_title(self->trace, &self->trace->tracks.items[span.track], title);
    return (sr_unfinished_row){keep_said(self, title), keep(self, sr_span_name(self->trace, span)),
                               self->trace->tracks.items[span.track].process,
                               sr_span_interval(sr_span_at(self->trace, span))};
}

/** How much there is, and what is missing. */
static void add_extent(reducer *self)
{
    const sreel_trace *trace = self->trace;
    const sr_census *census = &self->figures->census;
    sr_digest_totals *totals = &self->digest->totals;
    bool is_empty = trace->start_ns == 0 && trace->end_ns == 0;
    totals->time = is_empty ? SR_NO_INTERVAL : (sr_interval){trace->start_ns, trace->end_ns};
    totals->clock = trace->processes.items->clock;
    totals->spans = census->spans;
    totals->longest_unfinished.time = SR_NO_INTERVAL;
    if (census->longest_unfinished_ns > 0)
        totals->longest_unfinished = unfinished_row(self, census->longest_unfinished);
    SR_EACH (open, &self->figures->open_at_end)
        ADD_ROW(self, open_at_end, unfinished_row(self, *open));
    SR_EACH (hole, &self->scene->holes)
        ADD_ROW(self, holes, *hole);
    SR_EACH (problem, &trace->problems)
        ADD_ROW(self, problems,
                (sr_problem){keep_string(self, problem->kind), keep_string(self, problem->message),
                             problem->count, problem->lost_events});
}

static void add_judgement(reducer *self)
{
    SR_EACH (found, &self->report->findings) {
        const sreel_finding *finding = &found->info;
        int64_t start_ns = self->trace->start_ns + finding->start_ns;
        ADD_ROW(self, findings,
                (sr_finding_row){.rule = keep_said(self, finding->rule),
                                 .subject = keep_said(self, finding->subject),
                                 .message = keep_said(self, finding->message),
                                 .advice = keep_said(self, finding->advice),
                                 .rank = found->rank,
                                 .max_speedup = finding->max_speedup,
                                 .time = {start_ns, start_ns + finding->duration_ns},
                                 .first_evidence = self->digest->evidence.count,
                                 .evidence_count = finding->evidence_count});
        for (size_t i = 0; i < finding->evidence_count; i++)
            ADD_ROW(self, evidence,
                    (sr_evidence_row){keep_said(self, finding->evidence[i].name),
                                      finding->evidence[i].value});
    }
    SR_EACH (doubt, &self->report->doubts)
        ADD_ROW(self, doubts,
                (sr_doubt_row){keep_said(self, doubt->kind), keep_said(self, doubt->message),
                               keep_said(self, doubt->caution), doubt->count});
    sr_conclusion verdict = sr_verdict_of_threads(self->report);
    self->digest->totals.verdict_of_threads = keep_said(self, verdict.sentence);
    self->digest->totals.speedup_of_threads = verdict.speedup;
}

static sreel_status reduce(sreel_report *report, const sreel_trace *trace, sr_digest *digest,
                           sreel_error *error)
{
    reducer self = {report, &report->scene, trace, &report->figures, digest};
    if (sr_scene_init(self.scene, trace))
        sr_find_figures(self.scene, &report->figures);
    sreel_status status =
        self.scene->out_of_memory ? sr_fail_memory(error) : sr_judge_rank(report, error);
    if (status != SREEL_OK)
        return status;
    keep(&self, SR_TEXT(""));
    add_owners(&self);
    add_processes(&self);
    add_ranks_and_steps(&self);
    add_devices(&self);
    add_pipeline(&self);
    add_nodes(&self);
    add_extent(&self);
    add_judgement(&self);
    return self.scene->out_of_memory ? sr_fail_memory(error) : SREEL_OK;
}

sreel_status sr_digest_files(const sr_paths *files, sr_load_options options, bool is_whole_job,
                             sr_digest *digest, sreel_error *error)
{
    sreel_trace *trace;
    options.skips_args = options.skips_unreadable = true;
    sreel_status status =
        sr_load((const char *const *)files->items, files->count, options, &trace, error);
    if (status != SREEL_OK)
        return status;
    trace->has_ranks_elsewhere = !is_whole_job;
    sreel_report *report = calloc(1, sizeof *report);
    status = report ? reduce(report, trace, digest, error) : sr_fail_memory(error);
    sreel_report_free(report);
    sr_trace_free(trace);
    if (status != SREEL_OK)
        sr_digest_release(digest);
    return status;
}

void sr_digest_release(sr_digest *digest)
{
    sr_interner_release(&digest->strings);
#define FREE(type, table) free(digest->table.items);
    SR_DIGEST_TABLES(FREE)
#undef FREE
    *digest = (sr_digest){0};
}
