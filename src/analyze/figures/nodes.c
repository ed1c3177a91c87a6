#include "analyze/figures/nodes.h"

typedef struct call {
    sr_span_ref span;
    uint32_t node;
    int64_t host_ns, device_ns;
} call;

typedef struct builder {
    sr_scene *scene;
    sr_graph *graph;
    sr_interner keys;
    SR_VEC(call) calls; /* by track and index */
    bool has_caller;    /* the runs lie inside spans of the program */
} builder;

const char *sr_placement_name(sr_placement placement)
{
    static const char *const names[SR_PLACEMENTS] = {SR_ON_CPU, SR_ON_ACCELERATOR, SR_IN_BETWEEN};
    return names[placement];
}

static int compare_refs(const void *left, const void *right)
{
    const sr_span_ref *a = left;
    const sr_span_ref *b = right;
    return a->track != b->track ? SR_COMPARE(a->track, b->track) : SR_COMPARE(a->index, b->index);
}

static call *call_at(const builder *self, sr_span_ref span)
{
    return self->calls.count
               ? bsearch(&span, self->calls.items, self->calls.count, sizeof(call), compare_refs)
               : NULL;
}

static sr_placement placement_of(const sreel_trace *trace, sr_string word)
{
    for (sr_placement placement = 0; placement < SR_PLACEMENTS; placement++)
        if (strcmp(sr_string_text(trace, word).data, sr_placement_name(placement)) == 0)
            return placement;
    return SR_PLACED_ON_CPU;
}

/** A loop or a branch is a node with a graph inside, whose time is not its own. */
static void take_from_outer_node(builder *self, sr_span_ref ref)
{
    enum { DEEPEST = 8, LEVELS_OF_A_RUN = 2 }; /* the run itself, and its executor */
    const sreel_trace *trace = self->scene->trace;
    int64_t time_ns = sr_span_at(trace, ref)->duration_ns;
    call *outer = NULL;
    int depth = 0;
    for (; !outer && depth < DEEPEST && (ref.index = sr_span_at(trace, ref)->parent) != SR_NONE;
         depth++)
        outer = call_at(self, ref);
    if (outer)
        outer->host_ns -= time_ns;
    else
        self->has_caller |= depth > LEVELS_OF_A_RUN;
}

static void gather(builder *self, sr_string node_key)
{
    const sreel_trace *trace = self->scene->trace;
    sr_string type_key = sr_find_string(trace, SR_KEY_OP_TYPE);
    sr_string placement_key = sr_find_string(trace, SR_KEY_PLACEMENT);
    for (uint32_t t = 0; t < trace->tracks.count; t++)
        for (uint32_t i = 0; i < trace->tracks.items[t].spans.count; i++) {
            const sr_span *span = &trace->tracks.items[t].spans.items[i];
            if (span->is_unfinished || !sr_find_arg(trace, span->args, node_key))
                continue;
            sr_string key[] = {sr_string_arg(trace, span->args, node_key),
                               sr_string_arg(trace, span->args, type_key),
                               sr_string_arg(trace, span->args, placement_key)};
            uint32_t node = sr_intern(&self->keys, key, sizeof key);
            if (node == self->graph->nodes.count)
                SR_SCENE_PUSH(self->scene, &self->graph->nodes,
                              (sr_node){key[0], key[1], .placement = placement_of(trace, key[2])});
            if (!sr_scene_check(self->scene, node < self->graph->nodes.count))
                return;
            take_from_outer_node(self, (sr_span_ref){t, i});
            SR_SCENE_PUSH(self->scene, &self->calls,
                          (call){{t, i}, node, .host_ns = span->duration_ns});
            sr_widen(&self->graph->window, sr_span_interval(span));
        }
}

static int compare_calls(const void *left, const void *right)
{
    return SR_COMPARE(((const call *)left)->node, ((const call *)right)->node);
}

static void measure(builder *self)
{
    int64_t *times = sr_scene_array(self->scene, self->calls.count, sizeof *times);
    SR_SORT(&self->calls, compare_calls);
    for (size_t at = 0; times && at < self->calls.count;) {
        uint32_t index = self->calls.items[at].node;
        sr_node *node = &self->graph->nodes.items[index];
        for (; at < self->calls.count && self->calls.items[at].node == index; at++)
            times[node->calls++] =
                SR_MAX(self->calls.items[at].host_ns, self->calls.items[at].device_ns);
        node->p50_ns = sr_spread_of(times, node->calls).p50;
    }
    free(times);
}

static int compare_nodes(const void *left, const void *right)
{
    const sr_node *a = left;
    const sr_node *b = right;
    return a->time_ns != b->time_ns ? SR_COMPARE(b->time_ns, a->time_ns)
                                    : SR_COMPARE(a->name, b->name);
}

void sr_add_up_graph(sr_scene *scene, sr_graph *graph)
{
    SR_EACH (node, &graph->nodes) {
        node->time_ns = sr_saturate((sr_int128)node->p50_ns * node->calls);
        sr_add(&graph->time_ns, node->time_ns);
        sr_tally *type = sr_tally_of(scene, &graph->op_types, node->op_type, 0);
        type->events++;
        type->calls += node->calls;
        sr_add(&type->total_ns, node->time_ns);
    }
    sr_rank_tallies(&graph->op_types);
    SR_SORT(&graph->nodes, compare_nodes);
}

/** The time from each process's first node to its last, added up, since ranks run side by side. */
static int64_t program_ns(const builder *self)
{
    const sreel_trace *trace = self->scene->trace;
    sr_interval *windows = sr_scene_array(self->scene, trace->processes.count, sizeof *windows);
    if (!windows)
        return 0;
    for (size_t i = 0; i < trace->processes.count; i++)
        windows[i] = SR_NO_INTERVAL;
    SR_EACH (own, &self->calls)
        sr_widen(&windows[trace->tracks.items[own->span.track].process],
                 sr_span_interval(sr_span_at(trace, own->span)));
    int64_t total_ns = 0;
    for (size_t i = 0; i < trace->processes.count; i++)
        if (sr_length(windows[i]) > 0)
            sr_add(&total_ns, sr_observed(self->scene, windows[i]));
    free(windows);
    return total_ns;
}

void sr_find_graph(sr_scene *scene, const sr_devices *devices, sr_graph *graph)
{
    *graph = (sr_graph){.window = SR_NO_INTERVAL, .run_share = 1};
    sr_string node_key = sr_find_string(scene->trace, SR_KEY_NODE);
    if (node_key == SR_NONE)
        return;
    builder self = {.scene = scene, .graph = graph};
    gather(&self, node_key);
    SR_EACH (device, &devices->all)
        SR_EACH (work, &device->work) {
            call *launcher = call_at(&self, work->launch);
            if (launcher)
                sr_add(&launcher->device_ns, sr_length(work->time));
        }
    measure(&self);
    sr_add_up_graph(scene, graph);
    if (self.has_caller)
        graph->run_share = SR_MIN(sr_part(graph->time_ns, program_ns(&self)), 1);
    free(self.calls.items);
    sr_interner_release(&self.keys);
}

void sr_graph_release(sr_graph *graph)
{
    free(graph->nodes.items);
    free(graph->op_types.items);
}
