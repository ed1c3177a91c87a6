#ifndef SR_API_GIVE_H
#define SR_API_GIVE_H

#include "base/macros.h"

#include <stdbool.h>
#include <string.h>

/** Fills as much as the caller's struct has, after its size, and zeroes what is newer than ours. */
static inline bool sr_give(void *info, const void *ours, size_t our_size)
{
    size_t size;
    memcpy(&size, info, sizeof size);
    if (size < sizeof size)
        return false;
    memset(info, 0, size);
    memcpy(info, ours, SR_MIN(size, our_size));
    memcpy(info, &size, sizeof size);
    return true;
}

#define SR_GIVE(info, ...) sr_give(info, &(__typeof__(*(info))){__VA_ARGS__}, sizeof *(info))

#endif
