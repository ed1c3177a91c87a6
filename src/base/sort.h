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

/** The first of `count` sorted items that `item` precedes. */
static SR_ALWAYS_INLINE char *sr_first_after(char *items, size_t count, size_t size,
                                             const void *item, sr_precedes_function *precedes)
{
    while (count > 0) {
        size_t half = count / 2;
        bool is_after = precedes(item, items + half * size);
        items += is_after ? 0 : (half + 1) * size;
        count = is_after ? half : count - half - 1;
    }
    return items;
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
            char *out = sr_first_after(right - width * size, width, size, right, precedes);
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

#endif
