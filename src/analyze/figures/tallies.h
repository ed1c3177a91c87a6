/** Times added up under a key of two numbers, and then ranked. A zeroed one is empty. */
#ifndef SR_ANALYZE_FIGURES_TALLIES_H
#define SR_ANALYZE_FIGURES_TALLIES_H

#include "analyze/figures/scene.h"

typedef struct sr_tally {
    uint32_t name, detail;
    uint64_t calls, events;
    int64_t total_ns;
} sr_tally;

typedef struct sr_tallies {
    sr_tally *items;
    size_t count, capacity;
    sr_interner keys;
    sr_tally spare;
} sr_tallies;

/** Never NULL. Valid until the next call. */
sr_tally *sr_tally_of(sr_scene *scene, sr_tallies *tallies, uint32_t name, uint32_t detail);

/**
 * Puts the largest total first. Nothing can be added afterwards, and only `items` is left to free.
 */
void sr_rank_tallies(sr_tallies *tallies);

int64_t sr_tallies_total(const sr_tallies *tallies);

#endif
