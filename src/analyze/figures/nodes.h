/** Where the runs of a model's graph spend their time. */
#ifndef SR_ANALYZE_FIGURES_NODES_H
#define SR_ANALYZE_FIGURES_NODES_H

#include "analyze/figures/devices.h"

typedef enum sr_placement {
    SR_PLACED_ON_CPU,
    SR_PLACED_ON_ACCELERATOR,
    SR_PLACED_BETWEEN,
    SR_PLACEMENTS
} sr_placement;

typedef struct sr_node {
    sr_string name, op_type;
    sr_placement placement;
    uint64_t calls;
    int64_t p50_ns;  /* of a call: on the host, or its kernels' if that is more */
    int64_t time_ns; /* that for each call, so that a few stalled calls do not decide */
} sr_node;

typedef struct sr_graph {
    SR_VEC(sr_node) nodes; /* the largest first */
    sr_tallies op_types;   /* `name` is a string of the trace, and `events` counts nodes */
    int64_t time_ns;
    sr_interval window;
    double run_share; /* of the window, where the program around the model is traced; else 1 */
} sr_graph;

void sr_find_graph(sr_scene *scene, const sr_devices *devices, sr_graph *graph);

/** From the nodes' `calls` and `p50_ns`, fills in the rest, and sorts them. */
void sr_add_up_graph(sr_scene *scene, sr_graph *graph);

void sr_graph_release(sr_graph *graph);

const char *sr_placement_name(sr_placement placement);

#endif
