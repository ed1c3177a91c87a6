#include "record/cuda/pool.h"

#include "base/error.h"
#include "base/pages.h"

static sr_cuda_pool *_Atomic pools[SR_CUDA_POOLS];

/* From the top, a handle is a count of its pair's uses, a pool, a pair, and room for a phase. */
enum { PLACES = SR_CUDA_POOLS * SR_CUDA_PAIRS };

sr_cuda_pool *sr_cuda_pool_at(uint32_t index)
{
    return index < SR_CUDA_POOLS ? atomic_load(&pools[index]) : NULL;
}

sr_cuda_pair *sr_cuda_pair_of(sreel_cuda_span span, sr_cuda_pool **pool)
{
    uint32_t place = span / SR_CUDA_PHASES % PLACES;
    *pool = sr_cuda_pool_at(place / SR_CUDA_PAIRS);
    sr_cuda_pair *pair = *pool ? &(*pool)->pairs[place % SR_CUDA_PAIRS] : NULL;
    return pair && span % SR_CUDA_PHASES == 0 && span <= sr_cuda_pair_handle(pair) ? pair : NULL;
}

sr_cuda_pool *sr_cuda_pool_find(unsigned long long context_id)
{
    sr_cuda_pool *pool;
    for (uint32_t i = 0; (pool = sr_cuda_pool_at(i)); i++)
        if (atomic_load(&pool->context_id) == context_id + 1)
            break;
    return pool;
}

bool sr_cuda_pool_is_alive(sr_cuda_pool *pool)
{
    unsigned long long known = atomic_load(&pool->context_id);
    unsigned long long id;
    if (known && sr_cu.CtxGetId(pool->context, &id) == SR_CU_SUCCESS && id + 1 == known)
        return true;
    atomic_store(&pool->context_id, 0);
    return false;
}

/** False if a span still holds one of its pairs. */
static bool forget_events(sr_cuda_pool *pool)
{
    for (sr_cuda_pair *pair = pool->pairs; pair < pool->pairs + SR_CUDA_PAIRS; pair++) {
        if (atomic_load(&pair->state) % SR_CUDA_PHASES != SR_CUDA_FREE)
            return false;
        pair->begin = pair->end = NULL;
    }
    return true;
}

/** NULL if there is no room for one more. */
static sr_cuda_pool *find_place(void)
{
    uint32_t index = 0;
    sr_cuda_pool *pool;
    for (; (pool = sr_cuda_pool_at(index)); index++)
        if (!sr_cuda_pool_is_alive(pool) && forget_events(pool))
            return pool;
    if (index < SR_CUDA_POOLS && (pool = sr_pages_map(sizeof *pool))) {
        pool->index = index;
        atomic_store(&pools[index], pool);
    }
    return pool;
}

sreel_status sr_cuda_pool_create(sr_cu_context context, unsigned long long context_id,
                                 sr_cuda_pool **pool, sreel_error *error)
{
    sr_cuda_pool *self = *pool = find_place();
    if (!self)
        return sr_fail(error, SREEL_ERR_LIMIT,
                       "cannot time CUDA work: memory has run out, or over %d contexts are in use",
                       SR_CUDA_POOLS);
    self->context = context;
    sr_cu_visit visit;
    sr_cu_result result = sr_cu_enter(context, &visit);
    if (result == SR_CU_SUCCESS) {
        result = sr_cu.CtxGetDevice(&self->device);
        if (result == SR_CU_SUCCESS)
            result = sr_cuda_anchor_create(&self->anchor);
        if (result == SR_CU_SUCCESS) /* before the program's work can be in its way */
            sr_cuda_anchor_renew(&self->anchor);
        sr_cu_leave(visit);
    }
    if (result == SR_CU_SUCCESS)
        atomic_store(&self->context_id, context_id + 1);
    return sr_cu_check(result, "make a stream", error);
}

static sreel_status give_events(const sr_cuda_pool *pool, sr_cuda_pair *pair, sreel_error *error)
{
    if (pair->end)
        return SREEL_OK;
    sr_cu_visit visit;
    sr_cu_result result = sr_cu_enter(pool->context, &visit);
    if (result == SR_CU_SUCCESS) {
        if (!pair->begin)
            result = sr_cu.EventCreate(&pair->begin, 0);
        if (result == SR_CU_SUCCESS)
            result = sr_cu.EventCreate(&pair->end, 0);
        sr_cu_leave(visit);
    }
    return sr_cu_check(result, "make an event", error);
}

sreel_status sr_cuda_pool_fill(sr_cuda_pool *pool, sreel_error *error)
{
    sreel_status status = SREEL_OK;
    for (size_t i = 0; status == SREEL_OK && i < SR_CUDA_PAIRS; i++) {
        sr_cuda_pair *pair = &pool->pairs[i];
        if (sr_cuda_pair_claim(pair, sr_cuda_pair_handle(pair), SR_CUDA_FREE)) {
            status = give_events(pool, pair, error);
            sr_cuda_pair_release(pair, SR_CUDA_FREE);
        }
    }
    return status;
}

sreel_status sr_cuda_pool_take(sr_cuda_pool *pool, sr_cuda_pair **pair, sreel_error *error)
{
    /* The first that is free, so that no more events are made than are ever in use at once. */
    for (uint32_t i = 0; i < SR_CUDA_PAIRS; i++) {
        sr_cuda_pair *self = &pool->pairs[i];
        sreel_cuda_span last = sr_cuda_pair_handle(self);
        if (!sr_cuda_pair_claim(self, last, SR_CUDA_FREE))
            continue;
        uint64_t uses = last / SR_CUDA_PHASES / PLACES + 1;
        uint64_t place = pool->index * SR_CUDA_PAIRS + i;
        atomic_store(&self->state, (uses * PLACES + place) * SR_CUDA_PHASES + SR_CUDA_BUSY);
        sreel_status status = give_events(pool, self, error);
        if (status == SREEL_OK)
            *pair = self;
        else
            sr_cuda_pair_release(self, SR_CUDA_FREE);
        return status;
    }
    return sr_fail(error, SREEL_ERR_LIMIT,
                   "cannot time CUDA work: %d spans of one context are open or still to run",
                   SR_CUDA_PAIRS);
}
