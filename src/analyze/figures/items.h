/** End-to-end latency: from the first stage's start on an item to the last one's end. */
#ifndef SR_ANALYZE_FIGURES_ITEMS_H
#define SR_ANALYZE_FIGURES_ITEMS_H

#include "analyze/figures/scene.h"
#include "analyze/select.h"

typedef struct sr_items {
    uint64_t count; /* of those that two stages or more worked on */
    sr_spread latency_ns;
} sr_items;

sr_items sr_find_items(sr_scene *scene);

#endif
