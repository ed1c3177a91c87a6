/**
 * A stable merge sort for events, which come nearly in order. It moves only what overlaps, so its
 * time and its extra memory follow the disorder, not the size. Inline, so the comparison is too.
 */
#ifndef SR_BASE_SORT_H
#define SR_BASE_SORT_H

#include "base/macros.h"
#include "base/vec.h"

#include <string.h>

typedef bool sr_precedes_function(const void *a, const void *b);

/** How many of `count` sorted items `item` does not precede. */
static SR_ALWAYS_INLINE size_t sr_count_not_after(const void *items, size_t count, size_t size,
                                                  const void *item, sr_precedes_function *precedes)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (precedes(item, (const char *)items + middle * size))
            count = middle;
        else
            low = middle + 1;
    }
    return low;
}

/** False, with the items in some order, when memory runs out. */
static SR_ALWAYS_INLINE bool sr_sort_nearly_sorted(void *items, size_t count, size_t size,
                                                   sr_precedes_function *precedes)
{
    sr_bytes aside = {0};
    bool ok = true;
    /* Each pair of runs is merged as soon as it is whole, while it is still in the cache. */
    for (size_t done = 2; ok && done < 2 * count; done += 2) {
        for (size_t width = 1; ok && done % (2 * width) == 0; width *= 2) {
            if (done - width >= count)
                continue;
            char *right = (char *)items + (done - width) * size;
            const char *end = (char *)items + SR_MIN(done, count) * size;
            if (!precedes(right, right - size))
                continue;
            char *out = right - width * size;
            out += sr_count_not_after(out, width, size, right, precedes) * size;
            aside.count = 0;
            ok = sr_bytes_append(&aside, out, (size_t)(right - out));
            for (const char *left = aside.items; ok && left < aside.items + aside.count;
                 out += size) {
                bool takes_right = right < end && precedes(right, left);
                memcpy(out, takes_right ? right : left, size);
                right += takes_right ? size : 0;
                left += takes_right ? 0 : size;
            }
        }
    }
    free(aside.items);
    return ok;
}

#define SR_SORT_STABLY(vec, precedes)                                                              \
    sr_sort_nearly_sorted((vec)->items, (vec)->count, sizeof *(vec)->items, precedes)

#endif
