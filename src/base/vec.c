#include "base/vec.h"

#include "base/macros.h"

#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/** Faulting in a large array by small pages takes longer than filling it. */
static void *prefer_huge_pages(void *block)
{
    size_t size = malloc_usable_size(block);
    if (size >= SR_MIB(32)) { /* from there on, malloc always gives a mapping of its own */
        size_t into_page = (uintptr_t)block % (size_t)getpagesize();
        madvise((char *)block - into_page, size + into_page, MADV_HUGEPAGE);
    }
    return block;
}

bool sr_vec_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = SR_MAX(wanted, *capacity * 2);
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = prefer_huge_pages(reallocarray(items, grown, item_size));
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = grown;
    return true;
}

bool sr_bytes_append(sr_bytes *bytes, const void *data, size_t size)
{
    if (size == 0)
        return true;
    if (!SR_RESERVE(bytes, size))
        return false;
    memcpy(bytes->items + bytes->count, data, size);
    bytes->count += size;
    return true;
}
