/** One node of a model's graph, or one type of operator, takes much of each run. */
#include "analyze/rules/rules.h"

static const double node_share = 0.3, type_share = 0.5;
static const double stands_out_by = 1.5; /* over the node or type after it */

static void report_node(sreel_report *report, const sr_node *node)
{
    const sr_graph *graph = &report->figures.graph;
    const sreel_trace *trace = report->scene.trace;
    const sr_tally *type = graph->op_types.items;
    while (type->name != node->op_type)
        type++;
    double share = sr_part(node->time_ns, graph->time_ns);
    SR_FIND(report, graph->window, .subject = sr_string_text(trace, node->name).data,
            .max_speedup = sr_gain(share * graph->run_share),
            .message = sr_say(report, "The node %s, of type %s, takes %s of the model's time.",
                              sr_quoted(report, sr_string_text(trace, node->name)),
                              sr_quoted(report, sr_string_text(trace, node->op_type)),
                              sr_percent(share).text),
            .advice = "Shrink or quantize that node, or give it a faster provider or more threads.",
            SR_EVIDENCE({"node_share", share}, {"p50_ns", (double)node->p50_ns},
                        {"op_type_share", sr_part(type->total_ns, graph->time_ns)}));
}

static void report_type(sreel_report *report, const sr_tally *type)
{
    const sr_graph *graph = &report->figures.graph;
    sr_text name = sr_string_text(report->scene.trace, type->name);
    double share = sr_part(type->total_ns, graph->time_ns);
    const sr_node *largest = graph->nodes.items;
    while (largest->op_type != type->name)
        largest++;
    SR_FIND(report, graph->window, .subject = name.data,
            .max_speedup = sr_gain(share * graph->run_share),
            .message = sr_say(
                report, "The %s nodes of type %s take %s of the model's time, led by %s with %s.",
                sr_count(type->events).text, sr_quoted(report, name), sr_percent(share).text,
                sr_quoted(report, sr_string_text(report->scene.trace, largest->name)),
                sr_percent(sr_part(largest->time_ns, graph->time_ns)).text),
            .advice = "Quantize that operator, or give it a faster provider or more threads.",
            SR_EVIDENCE({"op_type_share", share}, {"nodes", (double)type->events}));
}

static bool dominates(const sr_graph *graph, int64_t time_ns, int64_t next_ns, double share)
{
    double own = sr_part(time_ns, graph->time_ns);
    return own >= share && sr_gain(own * graph->run_share) >= SR_WORTHWHILE_GAIN &&
           (double)time_ns >= stands_out_by * (double)next_ns;
}

static void apply(sreel_report *report, void *context)
{
    (void)context;
    const sr_graph *graph = &report->figures.graph;
    const sr_node *nodes = graph->nodes.items;
    const sr_tally *types = graph->op_types.items;
    /* What runs in the wrong place is cpu-fallback's to tell. */
    bool is_misplaced = graph->nodes.count > 0 && nodes[0].placement != SR_PLACED_ON_ACCELERATOR &&
                        sr_finding_of(report, &sr_cpu_fallback_rule);
    if (graph->nodes.count < 2 || is_misplaced)
        return;
    if (dominates(graph, nodes[0].time_ns, nodes[1].time_ns, node_share))
        report_node(report, nodes);
    else if (graph->op_types.count > 1 &&
             dominates(graph, types[0].total_ns, types[1].total_ns, type_share))
        report_type(report, types);
}

const sreel_rule sr_dominant_node_rule = SR_RULE("dominant-node", apply);
