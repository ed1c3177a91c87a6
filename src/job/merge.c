/**
 * Adds digests up to the figures that one trace of all the ranks would have, so that the rules and
 * the writers need not know the difference.
 */
#include "base/error.h"
#include "job/findings.h"
#include "model/clocks.h"

typedef struct merger {
    sr_job *job;
    sr_builder builder; /* of the trace, which gets no more than the figures refer to */
    sr_scene *scene;
    sr_figures *figures;
    sr_interner pools, nodes;
    uint32_t first_process; /* of the digest at hand, in the trace */
} merger;

static sr_string string_of(merger *self, const sr_digest *digest, sr_string string)
{
    return sr_builder_string(&self->builder, sr_interned(&digest->strings, string));
}

/** SR_NONE stays so. */
static uint32_t name_in(merger *self, sr_interner *names, const sr_digest *digest, uint32_t string)
{
    if (string == SR_NONE)
        return SR_NONE;
    sr_text text = sr_interned(&digest->strings, string);
    uint32_t name = sr_intern(names, text.data, text.size);
    sr_scene_check(self->scene, name != SR_NONE);
    return name;
}

static uint32_t name_of(merger *self, const sr_digest *digest, uint32_t string)
{
    return name_in(self, &self->scene->names, digest, string);
}

static void merge_extents(merger *self)
{
    sr_interval whole = SR_NO_INTERVAL;
    const sr_shard *first = NULL;
    SR_EACH (shard, &self->job->shards)
        if (shard->state == SR_UNREADABLE)
            sr_builder_problem(&self->builder, "skipped-file", shard->files.count, 0, "%s",
                               shard->failure.message);
    SR_EACH_REDUCED (shard, self->job) {
        const sr_digest *digest = &shard->digest;
        SR_EACH (problem, &digest->problems)
            sr_builder_problem(&self->builder, sr_digest_string(digest, problem->kind),
                               problem->count, problem->lost_events, "%s",
                               sr_digest_string(digest, problem->message));
        SR_EACH (hole, &digest->holes)
            sr_scene_check(self->scene, sr_cover_add(&self->scene->holes, *hole));
        if (digest->totals.time.start_ns > digest->totals.time.end_ns)
            continue;
        if (first && digest->totals.clock == SR_UNKNOWN_CLOCK)
            sr_note_unrelated_clocks(&self->builder, shard->files.items[0], first->files.items[0],
                                     false);
        first = first ? first : shard;
        sr_widen(&whole, digest->totals.time);
    }
    sr_scene_check(self->scene, sr_cover_seal(&self->scene->holes));
    if (first) {
        self->builder.trace->start_ns = whole.start_ns;
        self->builder.trace->end_ns = whole.end_ns;
    }
}

/** Each is new, since ranks on different machines may have the same pid. */
static void merge_processes(merger *self, const sr_digest *digest)
{
    sr_builder *builder = &self->builder;
    self->first_process = (uint32_t)builder->trace->processes.count;
    SR_EACH (row, &digest->processes) {
        uint32_t index = sr_builder_process(builder, builder->trace->processes.count, row->pid);
        sr_process *process = sr_builder_edit_process(builder, index);
        process->name = string_of(self, digest, row->name);
        process->host = string_of(self, digest, row->host);
        process->rank = row->rank;
    }
    SR_EACH (row, &digest->peaks)
        if (SR_SCENE_PUSH(self->scene, &self->figures->peaks, *row))
            SR_LAST(&self->figures->peaks).process += self->first_process;
}

/** What was open when its rank's trace ended is open until the job's does. */
static sr_span unfinished_span(merger *self, const sr_digest *digest, const sr_unfinished_row *row)
{
    sr_interval time = row->time;
    if (time.end_ns == digest->totals.time.end_ns)
        time.end_ns = self->builder.trace->end_ns;
    return (sr_span){time.start_ns, sr_length(time),
                     sr_builder_label(&self->builder, string_of(self, digest, row->name), 0),
                     .parent = SR_NONE, .is_unfinished = true};
}

static sr_span_ref add_unfinished(merger *self, const sr_digest *digest,
                                  const sr_unfinished_row *row)
{
    sr_builder *builder = &self->builder;
    sr_track_key key = {.process = self->first_process + row->process,
                        .serial = builder->trace->tracks.count};
    uint32_t track = sr_builder_track(builder, key);
    sr_builder_name_track(builder, track, string_of(self, digest, row->thread));
    return (sr_span_ref){track,
                         sr_builder_span(builder, track, unfinished_span(self, digest, row))};
}

static void merge_census(merger *self, const sr_digest *digest)
{
    sr_census *census = &self->figures->census;
    const sr_unfinished_row *longest = &digest->totals.longest_unfinished;
    int64_t longest_ns = unfinished_span(self, digest, longest).duration_ns;
    census->spans += digest->totals.spans;
    if (longest_ns > census->longest_unfinished_ns) {
        census->longest_unfinished_ns = longest_ns;
        census->longest_unfinished = add_unfinished(self, digest, longest);
    }
    SR_EACH (row, &digest->open_at_end)
        SR_SCENE_PUSH(self->scene, &self->figures->open_at_end, add_unfinished(self, digest, row));
}

static uint32_t commonest_step_name(merger *self)
{
    sr_tallies names = {0};
    SR_EACH_REDUCED (shard, self->job)
        sr_tally_of(self->scene, &names,
                    name_of(self, &shard->digest, shard->digest.totals.step_name), 0)
            ->total_ns += (int64_t)shard->digest.steps.count;
    sr_rank_tallies(&names);
    uint32_t name = names.count > 0 ? names.items[0].name : SR_NONE;
    free(names.items);
    return name;
}

static void merge_steps(merger *self, const sr_digest *digest)
{
    sr_steps *steps = &self->figures->steps;
    steps->count += digest->totals.steps;
    sr_add(&steps->total_ns, digest->totals.step_ns);
    sr_add(&steps->input_wait_ns, digest->totals.input_wait_ns);
    if (name_of(self, digest, digest->totals.step_name) != steps->name)
        return;
    steps->warm_up_count += digest->totals.warm_up_steps;
    sr_add(&steps->warm_up_ns, digest->totals.warm_up_ns);
    SR_EACH (row, &digest->steps)
        SR_SCENE_PUSH(self->scene, &steps->series,
                      (sr_step){row->time, SR_NO_SPAN, self->first_process + row->process,
                                row->is_steady, row->input_wait_ns});
}

static void add_tally(merger *self, sr_tallies *all, const sr_digest *digest, const sr_tally *own,
                      uint32_t detail)
{
    sr_tally *tally = sr_tally_of(self->scene, all, name_of(self, digest, own->name), detail);
    tally->calls += own->calls;
    tally->events += own->events;
    sr_add(&tally->total_ns, own->total_ns);
}

static void merge_devices(merger *self, const sr_digest *digest)
{
    sr_devices *devices = &self->figures->devices;
    SR_EACH (row, &digest->devices) {
        sr_device device = {.id = row->id,
                            .host = string_of(self, digest, row->host),
                            .rank = row->rank,
                            .pid = row->pid,
                            .whole = row->whole,
                            .steady = row->steady,
                            .median_kernel_ns = row->median_kernel_ns};
        if (!SR_SCENE_PUSH(self->scene, &devices->all, device))
            return;
        for (size_t i = 0; i < row->gap_count; i++)
            SR_SCENE_PUSH(self->scene, &SR_LAST(&devices->all).gaps,
                          (sr_gap){row->longest_gaps[i].time, SR_NO_SPAN,
                                   row->longest_gaps[i].cause, .sync = SR_NONE});
    }
    SR_EACH (op, &digest->ops)
        add_tally(self, &devices->ops, digest, op, op->detail);
    SR_EACH (kernel, &digest->kernels)
        add_tally(self, &devices->kernels, digest, kernel, kernel->detail);
    SR_EACH (sync, &digest->syncs)
        add_tally(self, &devices->syncs, digest, sync, name_of(self, digest, sync->detail));
    devices->launch_calls += digest->totals.launch_calls;
}

static void merge_ranks(merger *self, const sr_digest *digest)
{
    sr_ranks *ranks = &self->figures->ranks;
    size_t next = 0;
    ranks->expected = SR_MAX(ranks->expected, digest->totals.expected_ranks);
    SR_EACH (row, &digest->ranks) {
        if (!SR_SCENE_PUSH(self->scene, &ranks->all,
                           (sr_rank){row->number, row->pid, .window = row->window}))
            return;
        for (size_t end = next + row->collectives; next < end; next++)
            SR_SCENE_PUSH(self->scene, &SR_LAST(&ranks->all).collectives,
                          digest->collectives.items[next]);
    }
}

/** Percentiles do not add up, so the job's are the mean of the ranks', by their counts. */
static int64_t blend(int64_t so_far_ns, uint64_t count, int64_t more_ns, uint64_t more)
{
    sr_int128 sum = (sr_int128)so_far_ns * count + (sr_int128)more_ns * more;
    return more > 0 ? (int64_t)(sum / ((sr_int128)count + more)) : so_far_ns;
}

static sr_spread blend_spreads(sr_spread so_far, uint64_t count, sr_spread own, uint64_t more)
{
    return (sr_spread){blend(so_far.p50, count, own.p50, more),
                       blend(so_far.p99, count, own.p99, more), SR_MAX(so_far.max, own.max)};
}

static void merge_stage(merger *self, const sr_digest *digest, const sr_stage_row *row)
{
    sr_pipeline *pipeline = &self->figures->pipeline;
    uint32_t name = name_in(self, &pipeline->names, digest, row->name);
    uint32_t pool = name_in(self, &self->pools, digest, row->pool);
    if (pool == pipeline->pools.count)
        SR_SCENE_PUSH(self->scene, &pipeline->pools, (sr_pool){0});
    if (name == pipeline->stages.count)
        SR_SCENE_PUSH(self->scene, &pipeline->stages,
                      (sr_stage){name, pool, .first_ns = INT64_MAX});
    if (self->scene->out_of_memory)
        return;
    sr_stage *stage = &pipeline->stages.items[name];
    stage->first_ns = SR_MIN(stage->first_ns, row->first_ns);
    stage->has_own_spans |= row->has_own_spans;
    stage->span_ns =
        blend_spreads(stage->span_ns, (uint64_t)stage->items, row->span_ns, (uint64_t)row->items);
    sr_add(&stage->items, row->items);
    sr_add(&stage->work_ns, row->work_ns);
    if (row->pool != row->name)
        return;
    sr_pool *workers = &pipeline->pools.items[pool];
    workers->workers += row->workers;
    workers->threads += row->threads;
    sr_add(&workers->busy_ns, row->busy_ns);
    sr_add(&workers->starved_ns, row->starved_ns);
    sr_add(&workers->blocked_ns, row->blocked_ns);
}

static void merge_pipeline(merger *self, const sr_digest *digest)
{
    sr_pipeline *pipeline = &self->figures->pipeline;
    sr_items *items = &self->figures->items;
    SR_EACH (row, &digest->stages)
        merge_stage(self, digest, row);
    pipeline->has_marks |= digest->totals.has_marks;
    pipeline->is_inferred |= digest->totals.has_inferred_stages;
    sr_widen(&pipeline->window, digest->totals.pipeline_window);
    pipeline->window_ns = sr_observed(self->scene, pipeline->window);
    items->latency_ns = blend_spreads(items->latency_ns, items->count,
                                      digest->totals.items.latency_ns, digest->totals.items.count);
    items->count += digest->totals.items.count;
}

static void merge_decoding(merger *self, const sr_decoding *own)
{
    sr_decoding *all = &self->figures->decoding;
    all->submissions += own->submissions;
    all->latency_ns = blend_spreads(all->latency_ns, (uint64_t)all->frames, own->latency_ns,
                                    (uint64_t)own->frames);
    sr_add(&all->frames, own->frames);
    all->frames_per_second += own->frames_per_second;
    sr_add(&all->blocking.total_ns, own->blocking.total_ns);
    all->blocking.share +=
        (own->blocking.share - all->blocking.share) * sr_part(own->frames, all->frames);
}

/** Last, since a queue points at a stage and at a counter. */
static void merge_queues(merger *self)
{
    sreel_trace *trace = self->builder.trace;
    sr_pipeline *pipeline = &self->figures->pipeline;
    size_t count = 0;
    SR_EACH_REDUCED (shard, self->job)
        count += shard->digest.queues.count;
    if (!sr_scene_check(self->scene, SR_RESERVE(&trace->counters, count)) ||
        self->scene->out_of_memory)
        return;
    SR_EACH_REDUCED (shard, self->job)
        SR_EACH (row, &shard->digest.queues) {
            sr_string name = string_of(self, &shard->digest, row->name);
            uint32_t taker = name_in(self, &pipeline->names, &shard->digest, row->taker);
            sr_counter *counter = &trace->counters.items[trace->counters.count++];
            *counter = (sr_counter){.label = sr_builder_label(&self->builder, name, 0),
                                    .is_queue = true,
                                    .capacity = row->capacity};
            SR_SCENE_PUSH(self->scene, &self->figures->queues,
                          (sr_queue){counter,
                                     taker == SR_NONE ? NULL : &pipeline->stages.items[taker],
                                     row->mean_depth, row->occupancy, row->full_share});
        }
}

static void merge_nodes(merger *self, const sr_digest *digest)
{
    sr_graph *graph = &self->figures->graph;
    SR_EACH (row, &digest->nodes) {
        uint32_t key[] = {string_of(self, digest, row->name), string_of(self, digest, row->op_type),
                          row->placement};
        sr_node *node = SR_ITEM_FOR(&self->nodes, key, sizeof key, &graph->nodes,
                                    (sr_node){key[0], key[1], .placement = row->placement});
        if (!sr_scene_check(self->scene, node))
            return;
        node->p50_ns = blend(node->p50_ns, node->calls, row->p50_ns, row->calls);
        node->calls += row->calls;
    }
}

static void merge_figures(merger *self)
{
    sr_figures *figures = self->figures;
    merge_extents(self);
    figures->decoding.category = SR_NONE;
    figures->steps.name = commonest_step_name(self);
    figures->pipeline.window = figures->graph.window = SR_NO_INTERVAL;
    SR_EACH_REDUCED (shard, self->job) {
        merge_processes(self, &shard->digest);
        merge_census(self, &shard->digest);
        merge_steps(self, &shard->digest);
        merge_devices(self, &shard->digest);
        merge_ranks(self, &shard->digest);
        merge_pipeline(self, &shard->digest);
        merge_decoding(self, &shard->digest.totals.decoding);
        merge_nodes(self, &shard->digest);
    }
    merge_queues(self);
    sr_measure_steady_steps(self->scene, &figures->steps);
    figures->steps.steady_window =
        (sr_interval){figures->steps.steady_from_ns, self->builder.trace->end_ns};
    sr_sort_peaks(&figures->peaks);
    sr_sort_devices(&figures->devices);
    sr_rank_tallies(&figures->devices.ops);
    sr_rank_tallies(&figures->devices.kernels);
    sr_rank_tallies(&figures->devices.syncs);
    sr_add_up_graph(self->scene, &figures->graph);
    sr_scene_check(self->scene, sr_compare_ranks(&figures->ranks, figures->steps.steady_from_ns));
}

static int64_t first_rank_of(const sr_shard *shard)
{
    return shard->digest.rank_numbers.count > 0 ? shard->digest.rank_numbers.items[0] : SR_NO_RANK;
}

/** So that the order in which files were named decides no tie. */
static int compare_shards(const void *left, const void *right)
{
    const sr_shard *a = left;
    const sr_shard *b = right;
    int order = SR_COMPARE(first_rank_of(a), first_rank_of(b));
    return order ? order : strverscmp(a->files.items[0], b->files.items[0]);
}

sreel_status sr_job_merge(sr_job *job, sreel_error *error)
{
    if (sr_job_count(job, SR_REDUCED) == 0)
        return sr_fail(error, SREEL_ERR_FORMAT, "no rank can be read: %.400s",
                       job->shards.count > 0 ? job->shards.items->failure.message
                                             : "there is no file");
    SR_SORT(&job->shards, compare_shards);
    merger self = {.job = job};
    sr_builder_init(&self.builder);
    job->report = sr_builder_failed(&self.builder) ? NULL : calloc(1, sizeof *job->report);
    if (job->report) {
        self.scene = &job->report->scene;
        self.figures = &job->report->figures;
        if (sr_scene_init(self.scene, self.builder.trace))
            merge_figures(&self);
    }
    bool ok = job->report && !self.scene->out_of_memory && !sr_builder_failed(&self.builder);
    job->trace = self.builder.trace;
    self.builder.trace = NULL;
    sr_builder_release(&self.builder);
    sr_interner_release(&self.pools);
    sr_interner_release(&self.nodes);
    return ok ? sr_judge_job(job, error) : sr_fail_memory(error);
}
