#include "analyze/figures/tallies.h"

sr_tally *sr_tally_of(sr_scene *scene, sr_tallies *tallies, uint32_t name, uint32_t detail)
{
    uint32_t key[] = {name, detail};
    sr_tally *tally = SR_ITEM_FOR(&tallies->keys, key, sizeof key, tallies,
                                  (sr_tally){.name = name, .detail = detail});
    return sr_scene_check(scene, tally) ? tally : &tallies->spare;
}

static int compare_tallies(const void *left, const void *right)
{
    const sr_tally *a = left;
    const sr_tally *b = right;
    if (a->total_ns != b->total_ns)
        return SR_COMPARE(b->total_ns, a->total_ns);
    return a->name != b->name ? SR_COMPARE(a->name, b->name) : SR_COMPARE(a->detail, b->detail);
}

void sr_rank_tallies(sr_tallies *tallies)
{
    sr_interner_release(&tallies->keys);
    SR_SORT(tallies, compare_tallies);
}

int64_t sr_tallies_total(const sr_tallies *tallies)
{
    int64_t total_ns = 0;
    SR_EACH (tally, tallies)
        sr_add(&total_ns, tally->total_ns);
    return total_ns;
}
