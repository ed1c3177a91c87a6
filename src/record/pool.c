#include "record/pool.h"

enum { ANY_SIZE = 0 };

void sr_pool_init(sr_pool *pool, sr_live_file *live, size_t buffer_size)
{
    pool->live = live;
    pool->budget = buffer_size - live->size;
    pthread_mutex_init(&pool->growth_lock, NULL);
}

/** Searching from the start reuses the same few chunks, whose pages are mapped and in cache. */
static sr_slot *take_free(sr_pool *pool, size_t size)
{
    sr_slot *end = pool->slots + atomic_load(&pool->slot_count);
    for (sr_slot *slot = pool->slots; slot < end; slot++)
        if ((size == ANY_SIZE || slot->size == size) &&
            atomic_load_explicit(&slot->is_free, memory_order_relaxed) &&
            atomic_exchange(&slot->is_free, false)) {
            atomic_fetch_add(&pool->held_size, slot->size);
            return slot;
        }
    return NULL;
}

static bool is_within_budget(sr_pool *pool, size_t step, size_t size)
{
    return atomic_load(&pool->total_size) + step <=
           pool->budget + atomic_load(&pool->held_size) + size;
}

static sr_take_result take_new(sr_pool *pool, size_t size, sr_slot **taken)
{
    size_t step = SR_MAX(size, SR_LIVE_STEP);
    size_t count = atomic_load(&pool->slot_count);
    sr_region *first;
    if (!is_within_budget(pool, step, size))
        return SR_ALL_SEALED;
    if (count + step / size > SR_MAX_CHUNKS ||
        sr_live_grow(pool->live, step, SR_REGION_CHUNK, size, &first) != 0)
        return SR_CANNOT_GROW;
    *taken = &pool->slots[count];
    for (size_t at = 0; at < step; at += size, count++) {
        pool->slots[count].chunk = (sr_region *)((char *)first + at);
        pool->slots[count].size = (uint32_t)size;
        atomic_store(&pool->slots[count].is_free, at > 0);
    }
    atomic_fetch_add(&pool->total_size, step);
    atomic_fetch_add(&pool->held_size, size);
    atomic_store(&pool->slot_count, count);
    return SR_TOOK_NEW;
}

static sr_take_result take(sr_pool *pool, size_t size, sr_slot **slot)
{
    if ((*slot = take_free(pool, size)))
        return SR_TOOK_FREE;
    bool writer_has_work = atomic_load(&pool->sealed_count) > 0;
    sr_take_result result = SR_ALL_SEALED;
    if (is_within_budget(pool, SR_MAX(size, SR_LIVE_STEP), size)) {
        pthread_mutex_lock(&pool->growth_lock);
        /* Whoever had the lock before may have left chunks over. */
        result = (*slot = take_free(pool, size)) ? SR_TOOK_FREE : take_new(pool, size, slot);
        pthread_mutex_unlock(&pool->growth_lock);
    }
    if (*slot)
        return result;
    if ((*slot = take_free(pool, ANY_SIZE)))
        return SR_TOOK_FREE;
    return writer_has_work ? SR_ALL_SEALED : result;
}

sr_take_result sr_pool_take(sr_pool *pool, size_t size, uint64_t thread, uint32_t tid,
                            sr_slot **slot)
{
    sr_take_result result = take(pool, size, slot);
    if (*slot) {
        sr_region *chunk = (*slot)->chunk;
        chunk->thread = thread;
        chunk->tid = tid;
        atomic_store(&chunk->used, 0);
        /* Numbered last: until then, readers take the chunk for free and its contents for stale. */
        atomic_store(&chunk->sequence, atomic_fetch_add(&pool->live->header->next_sequence, 1));
    }
    return result;
}

void sr_pool_seal(sr_pool *pool, sr_slot *slot)
{
    atomic_fetch_add(&pool->sealed_count, 1);
    atomic_fetch_sub(&pool->held_size, slot->size);
    sr_slot *last = atomic_load(&pool->last_sealed);
    do
        slot->next_sealed = last;
    while (!atomic_compare_exchange_weak(&pool->last_sealed, &last, slot));
}

sr_slot *sr_pool_collect_sealed(sr_pool *pool)
{
    sr_slot *oldest_first = NULL;
    for (sr_slot *slot = atomic_exchange(&pool->last_sealed, NULL), *next; slot; slot = next) {
        next = slot->next_sealed;
        slot->next_sealed = oldest_first;
        oldest_first = slot;
    }
    return oldest_first;
}

void sr_pool_recycle(sr_pool *pool, sr_slot *slot)
{
    atomic_store(&slot->chunk->sequence, 0);
    slot->written = 0;
    atomic_store(&slot->is_free, true);
    atomic_fetch_sub(&pool->sealed_count, 1);
}
