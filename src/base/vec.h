/** Growable arrays. A zeroed one is empty; free its `items`. Growing moves the items. */
#ifndef SR_BASE_VEC_H
#define SR_BASE_VEC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define SR_VEC(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

typedef SR_VEC(char) sr_bytes;

/** Makes room for `extra` more items. False when memory runs out. */
#define SR_RESERVE(vec, extra)                                                                     \
    ((extra) <= (vec)->capacity - (vec)->count ||                                                  \
     sr_vec_grow(&(vec)->items, &(vec)->capacity, (vec)->count + (extra), sizeof *(vec)->items))

/** Appends an item. False when memory runs out. */
#define SR_PUSH(vec, ...)                                                                          \
    (SR_RESERVE(vec, 1) && ((vec)->items[(vec)->count++] = (__VA_ARGS__), true))

#define SR_LAST(vec) ((vec)->items[(vec)->count - 1])

/** Loops with `item` pointing at each item in turn. */
#define SR_EACH(item, vec)                                                                         \
    for (__typeof__(*(vec)->items) *item = (vec)->items;                                           \
         item && item < (vec)->items + (vec)->count; item++)

#define SR_SORT(vec, compare)                                                                      \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)

bool sr_vec_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size);

bool sr_bytes_append(sr_bytes *bytes, const void *data, size_t size);

#endif
