#include "record/open_async.h"

#include "base/hash.h"
#include "base/pages.h"
#include "record/definitions.h"

#include <sys/mman.h>

enum { BUCKETS = 4096, KEYS_PER_BUCKET = 15 };

typedef struct bucket {
    _Atomic uint32_t keys[KEYS_PER_BUCKET]; /* 0: free */
    _Atomic uint32_t overflow;
} bucket;

static _Alignas(SR_LARGEST_PAGE) bucket buckets[BUCKETS];

static bucket *find(const sreel_site *site, uint64_t id, sr_async_fact fact, uint32_t *key)
{
    const char *name = site->name ? site->name : "";
    uint64_t hash = sr_hash(name, strnlen(name, SR_MAX_TEXT), sr_hash_mix(id, fact));
    *key = (uint32_t)(hash >> 32) | 1;
    return &buckets[hash % BUCKETS];
}

static bool replace(bucket *in, uint32_t old, uint32_t new)
{
    for (int i = 0; i < KEYS_PER_BUCKET; i++)
        if (atomic_load_explicit(&in->keys[i], memory_order_relaxed) == old &&
            atomic_compare_exchange_strong(&in->keys[i], &(uint32_t){old}, new))
            return true;
    return false;
}

void sr_open_async_add(const sreel_site *site, uint64_t id, sr_async_fact fact)
{
    uint32_t key;
    bucket *home = find(site, id, fact, &key);
    if (!replace(home, 0, key))
        atomic_fetch_add(&home->overflow, 1);
}

bool sr_open_async_remove(const sreel_site *site, uint64_t id, sr_async_fact fact)
{
    uint32_t key;
    bucket *home = find(site, id, fact, &key);
    if (replace(home, key, 0))
        return true;
    uint32_t overflow = atomic_load(&home->overflow);
    while (overflow && !atomic_compare_exchange_weak(&home->overflow, &overflow, overflow - 1))
        continue;
    return overflow > 0;
}

void sr_open_async_clear(void)
{
    /* Zeroes them without touching them, so a process with no async spans pays nothing. */
    madvise(buckets, sizeof buckets, MADV_DONTNEED);
}
