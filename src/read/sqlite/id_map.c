#include "read/sqlite/id_map.h"

void sr_id_map_set(sr_id_map *map, sr_builder *builder, sr_id id, uint32_t value)
{
    uint32_t index = sr_intern(&map->ids, &id, sizeof id);
    if (index < map->values.count)
        map->values.items[index] = value;
    else if (sr_builder_check(builder, index == map->values.count) &&
             sr_builder_charge(builder, sizeof id + SR_INTERNER_OVERHEAD))
        (void)SR_BUILDER_PUSH(builder, &map->values, value);
}

uint32_t sr_id_map_get(const sr_id_map *map, sr_id id, uint32_t otherwise)
{
    uint32_t index = sr_interner_find(&map->ids, &id, sizeof id);
    return index < map->values.count ? map->values.items[index] : otherwise;
}

void sr_id_map_release(sr_id_map *map)
{
    sr_interner_release(&map->ids);
    free(map->values.items);
}
