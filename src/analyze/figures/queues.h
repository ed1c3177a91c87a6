/** How full a pipeline's queues were, and which stage takes from each. */
#ifndef SR_ANALYZE_FIGURES_QUEUES_H
#define SR_ANALYZE_FIGURES_QUEUES_H

#include "analyze/figures/pipeline.h"

typedef struct sr_queue {
    const sr_counter *counter;
    const sr_stage *taker; /* or NULL */
    double mean_depth;
    double occupancy; /* the share of the time that it was not empty */
    double full_share;
} sr_queue;

typedef SR_VEC(sr_queue) sr_queues;

/** Over the pipeline's window or, with no stages, the whole trace. Free their `items`. */
void sr_find_queues(sr_scene *scene, const sr_pipeline *pipeline, sr_queues *queues);

#endif
