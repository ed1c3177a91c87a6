/** Some of a model's nodes run on the CPU, between others on an accelerator. */
#include "analyze/rules/rules.h"

/* A runtime puts arithmetic on shapes there on purpose, and that costs next to nothing. */
static const double least_share = 0.05;

static void apply(sreel_report *report, void *context)
{
    (void)context;
    const sr_graph *graph = &report->figures.graph;
    const sreel_trace *trace = report->scene.trace;
    int64_t time_ns[SR_PLACEMENTS] = {0};
    uint64_t counts[SR_PLACEMENTS] = {0};
    const sr_node *largest = NULL;
    SR_EACH (node, &graph->nodes) {
        sr_add(&time_ns[node->placement], node->time_ns);
        counts[node->placement]++;
        if (!largest && node->placement == SR_PLACED_ON_CPU)
            largest = node;
    }
    double share = sr_part(graph->time_ns - time_ns[SR_PLACED_ON_ACCELERATOR], graph->time_ns);
    if (!largest || counts[SR_PLACED_ON_ACCELERATOR] == 0 || share < least_share)
        return;
    uint64_t nodes = counts[SR_PLACED_ON_CPU];
    uint64_t copies = counts[SR_PLACED_BETWEEN];
    SR_FIND(report, graph->window, .subject = sr_string_text(trace, largest->name).data,
            .max_speedup = sr_gain(share * graph->run_share),
            .message =
                sr_say(report,
                       "%s node%s fell back to the CPU, above all %s of type %s; with the %s cop%s "
                       "to and from the accelerator, that is %s of the model's time.",
                       sr_count(nodes).text, sr_plural(nodes, "s"),
                       sr_quoted(report, sr_string_text(trace, largest->name)),
                       sr_quoted(report, sr_string_text(trace, largest->op_type)),
                       sr_count(copies).text, copies == 1 ? "y" : "ies", sr_percent(share).text),
            .advice = "Replace those operators, or their types or opset, with ones that the "
                      "accelerator's provider has.",
            SR_EVIDENCE({"cpu_nodes", (double)nodes},
                        {"cpu_share", sr_part(time_ns[SR_PLACED_ON_CPU], graph->time_ns)},
                        {"copy_nodes", (double)copies},
                        {"copy_share", sr_part(time_ns[SR_PLACED_BETWEEN], graph->time_ns)}));
}

const sreel_rule sr_cpu_fallback_rule = SR_RULE("cpu-fallback", apply);
