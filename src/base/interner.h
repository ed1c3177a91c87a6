/**
 * Numbers distinct byte strings 0, 1, 2 ... in the order that they come. With a struct for the
 * bytes, and an array beside it, it is also our hash map. A zeroed one is empty.
 */
#ifndef SR_BASE_INTERNER_H
#define SR_BASE_INTERNER_H

#include "base/macros.h"
#include "base/text.h"
#include "base/vec.h"

enum { SR_INTERNER_OVERHEAD = 40 }; /* bytes for an entry, beside its own, about */

typedef struct sr_interner {
    sr_bytes bytes;      /* every entry, each followed by a NUL */
    SR_VEC(size_t) ends; /* by number: where its NUL is */
    uint64_t *slots;     /* 32 bits of hash, then the number plus one; 0: empty */
    size_t slot_count;
} sr_interner;

/** The number of these bytes, which is the former count if they are new. SR_NONE: out of memory. */
uint32_t sr_intern(sr_interner *interner, const void *data, size_t size);

typedef enum sr_novelty { SR_FIRST_TIME, SR_SEEN_BEFORE, SR_NO_ROOM } sr_novelty;

/** As sr_intern(), for an interner that is used as a set. */
sr_novelty sr_interner_add(sr_interner *interner, const void *data, size_t size);

/**
 * The item of `vec` that has the key's number. For a new key, the last argument is pushed first.
 * NULL when memory runs out. Valid until the next new key.
 */
#define SR_ITEM_FOR(keys, data, size, vec, ...)                                                    \
    __extension__({                                                                                \
        uint32_t key_number = sr_intern(keys, data, size);                                         \
        key_number < (vec)->count || (key_number == (vec)->count && SR_PUSH(vec, __VA_ARGS__))     \
            ? &(vec)->items[key_number]                                                            \
            : NULL;                                                                                \
    })

/** As sr_intern(), but SR_NONE for bytes that are new. */
uint32_t sr_interner_find(const sr_interner *interner, const void *data, size_t size);

static inline size_t sr_interner_count(const sr_interner *interner)
{
    return interner->ends.count;
}

/** Ends with a NUL. Valid until the next sr_intern(). */
static inline sr_text sr_interned(const sr_interner *interner, uint32_t number)
{
    size_t start = number ? interner->ends.items[number - 1] + 1 : 0;
    return (sr_text){interner->bytes.items + start, interner->ends.items[number] - start};
}

/** Frees it, and leaves it empty. */
void sr_interner_release(sr_interner *interner);

#endif
