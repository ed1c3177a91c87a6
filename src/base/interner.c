#include "base/interner.h"

#include "base/hash.h"

/** The slot that holds `key`, or else the empty one where it belongs. */
static uint64_t *probe(const sr_interner *interner, sr_text key, uint32_t hash)
{
    size_t mask = interner->slot_count - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        uint64_t slot = interner->slots[i];
        if (slot == 0 ||
            (slot >> 32 == hash && sr_text_equal(sr_interned(interner, (uint32_t)slot - 1), key)))
            return &interner->slots[i];
    }
}

static bool grow_slots(sr_interner *interner)
{
    size_t count = SR_MAX(interner->slot_count * 2, 16);
    uint64_t *slots = count <= UINT32_MAX ? calloc(count, sizeof *slots) : NULL;
    if (!slots)
        return false;
    for (size_t old = 0; old < interner->slot_count; old++) {
        uint64_t slot = interner->slots[old];
        if (slot == 0)
            continue;
        size_t i = (slot >> 32) & (count - 1);
        while (slots[i] != 0)
            i = (i + 1) & (count - 1);
        slots[i] = slot;
    }
    free(interner->slots);
    interner->slots = slots;
    interner->slot_count = count;
    return true;
}

uint32_t sr_intern(sr_interner *interner, const void *data, size_t size)
{
    if (interner->ends.count * 2 >= interner->slot_count && !grow_slots(interner))
        return SR_NONE;
    uint32_t hash = (uint32_t)sr_hash(data, size, 0);
    uint64_t *slot = probe(interner, (sr_text){data, size}, hash);
    if (*slot == 0) {
        if (!SR_RESERVE(&interner->bytes, size + 1) ||
            !SR_PUSH(&interner->ends, interner->bytes.count + size))
            return SR_NONE;
        sr_bytes_append(&interner->bytes, data, size);
        sr_bytes_append(&interner->bytes, "", 1);
        *slot = (uint64_t)hash << 32 | interner->ends.count;
    }
    return (uint32_t)*slot - 1;
}

sr_novelty sr_interner_add(sr_interner *interner, const void *data, size_t size)
{
    size_t known = sr_interner_count(interner);
    uint32_t number = sr_intern(interner, data, size);
    return number == SR_NONE ? SR_NO_ROOM : number < known ? SR_SEEN_BEFORE : SR_FIRST_TIME;
}

uint32_t sr_interner_find(const sr_interner *interner, const void *data, size_t size)
{
    if (interner->slot_count == 0)
        return SR_NONE;
    return (uint32_t)*probe(interner, (sr_text){data, size}, (uint32_t)sr_hash(data, size, 0)) - 1;
}

void sr_interner_release(sr_interner *interner)
{
    free(interner->bytes.items);
    free(interner->ends.items);
    free(interner->slots);
    *interner = (sr_interner){0};
}
