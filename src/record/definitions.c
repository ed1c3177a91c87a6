#include "record/definitions.h"

#include "base/hash.h"
#include "record/system.h"

/** An open-addressed index. A slot is 32 bits of hash and an id, or 0. */
typedef struct lookup {
    size_t mask;
    _Atomic uint64_t slots[];
} lookup;

typedef struct store {
    uint32_t ends[SR_MAX_DEFINITIONS]; /* by id, the word after its record; ids start at 1 */
    _Atomic uint32_t tags[SR_MAX_DEFINITIONS]; /* by id, of the last live file that got it */
    uint64_t words[SR_MAX_DEFINITION_BYTES / sizeof(uint64_t)];
} store;

/* Each step of an addition leaves the table valid, so a fork needs no lock, only a new one. */
static struct {
    pthread_mutex_t lock;
    store *store;
    _Atomic uint32_t count;
    lookup *_Atomic lookup;
    sr_live_file *mirror;
} table = {.lock = PTHREAD_MUTEX_INITIALIZER};

_Atomic uint32_t sr_definitions_tag = SR_MAX_DEFINITIONS;

sr_words sr_definition_record(uint32_t id)
{
    uint32_t start = table.store->ends[id - 1];
    return (sr_words){table.store->words + start, table.store->ends[id] - start};
}

static sr_text own_fields(const sr_compound *definition)
{
    return (sr_text){(const char *)definition->fields + sizeof(sr_body),
                     definition->fields_size - sizeof(sr_body)};
}

static uint32_t hash_of(const sr_compound *definition)
{
    sr_text fields = own_fields(definition);
    uint64_t hash = sr_hash(fields.data, fields.size, 0);
    if (definition->second.size)
        hash = sr_hash(definition->second.data, definition->second.size, hash);
    return (uint32_t)sr_hash(definition->first.data, definition->first.size, hash);
}

static bool is_defined_as(uint32_t id, const sr_compound *wanted)
{
    sr_compound found;
    return sr_get_compound(sr_definition_record(id).data, wanted->fields_size, &found) &&
           found.kind == wanted->kind && sr_text_equal(found.first, wanted->first) &&
           sr_text_equal(found.second, wanted->second) &&
           sr_text_equal(own_fields(&found), own_fields(wanted));
}

static uint32_t find(const sr_compound *definition, uint32_t hash)
{
    lookup *index = atomic_load(&table.lookup);
    for (size_t i = hash; index; i++) {
        uint64_t slot = atomic_load(&index->slots[i & index->mask]);
        if (slot == 0 || (slot >> 32 == hash && is_defined_as((uint32_t)slot, definition)))
            return (uint32_t)slot;
    }
    return 0;
}

static void insert(lookup *index, uint64_t slot)
{
    size_t i = slot >> 32;
    while (atomic_load(&index->slots[i & index->mask]) != 0)
        i++;
    atomic_store(&index->slots[i & index->mask], slot);
}

/** The old index stays mapped, as a thread may be in it. All old ones are smaller than the new. */
static bool fit_lookup(uint32_t id)
{
    lookup *old = atomic_load(&table.lookup);
    if (old && id <= old->mask / 4 * 3)
        return true;
    size_t slot_count = old ? (old->mask + 1) * 2 : 256;
    lookup *grown = sr_pages_map(sizeof *grown + slot_count * sizeof *grown->slots);
    if (!grown)
        return false;
    grown->mask = slot_count - 1;
    for (size_t i = 0; old && i <= old->mask; i++)
        if (atomic_load(&old->slots[i]) != 0)
            insert(grown, atomic_load(&old->slots[i]));
    atomic_store(&table.lookup, grown);
    return true;
}

static uint32_t add(const sr_compound *definition, uint32_t hash)
{
    uint32_t id = atomic_load(&table.count) + 1;
    if (!table.store)
        table.store = sr_pages_map(sizeof *table.store);
    if (!table.store || id == SR_MAX_DEFINITIONS)
        return 0;
    size_t start = table.store->ends[id - 1];
    size_t end = start + sr_compound_words(definition);
    if (end > SR_COUNTOF(table.store->words) || !fit_lookup(id))
        return 0;
    sr_put_compound(table.store->words + start, id, definition);
    table.store->ends[id] = (uint32_t)end;
    atomic_store(&table.count, id);

    insert(atomic_load(&table.lookup), (uint64_t)hash << 32 | id);
    return id;
}

uint32_t sr_define(const sr_compound *definition)
{
    uint32_t hash = hash_of(definition);
    uint32_t id = find(definition, hash);
    uint32_t tag = atomic_load(&sr_definitions_tag);
    if (SR_LIKELY(id && atomic_load(&table.store->tags[id]) == tag))
        return id | tag;
    sr_shield shield = sr_shield_raise();
    pthread_mutex_lock(&table.lock);
    id = find(definition, hash);
    if (!id)
        id = add(definition, hash);
    tag = atomic_load(&sr_definitions_tag);
    if (id && atomic_load(&table.store->tags[id]) != tag) {
        if (table.mirror)
            sr_live_add_context(table.mirror, sr_definition_record(id));
        atomic_store(&table.store->tags[id], tag);
    }
    pthread_mutex_unlock(&table.lock);
    sr_shield_lower(shield);
    return id ? id | tag : 0;
}

void sr_definitions_mirror_to(sr_live_file *live)
{
    pthread_mutex_lock(&table.lock);
    table.mirror = live;
    /* If a tag comes round again, a name may be missing from a live file, but never from a frame.
     */
    uint32_t next = atomic_load(&sr_definitions_tag) + SR_MAX_DEFINITIONS;
    if (live)
        atomic_store(&sr_definitions_tag, next ? next : SR_MAX_DEFINITIONS);
    pthread_mutex_unlock(&table.lock);
}

void sr_definitions_after_fork(void)
{
    pthread_mutex_init(&table.lock, NULL);
    table.mirror = NULL;
}
