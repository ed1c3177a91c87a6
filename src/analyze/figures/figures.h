/** All that is measured of a trace before any rule judges it. */
#ifndef SR_ANALYZE_FIGURES_FIGURES_H
#define SR_ANALYZE_FIGURES_FIGURES_H

#include "analyze/figures/decoding.h"
#include "analyze/figures/devices.h"
#include "analyze/figures/items.h"
#include "analyze/figures/nodes.h"
#include "analyze/figures/queues.h"
#include "analyze/figures/ranks.h"

typedef struct sr_figures {
    sr_steps steps;
    sr_devices devices;
    sr_decoding decoding;
    sr_graph graph;
    sr_pipeline pipeline;
    sr_queues queues;
    sr_items items;
    sr_ranks ranks;
    sr_span_refs open_at_end; /* the innermost unfinished span of each thread that has one */
} sr_figures;

/** `figures` must be zeroed. Release them whether or not memory ran out. */
void sr_find_figures(sr_scene *scene, sr_figures *figures);
void sr_figures_release(const sr_scene *scene, sr_figures *figures);

#endif
