/** A decoder does not know which stream it serves, but the packets that it is sent do. */
#ifndef SR_INJECT_FFMPEG_STREAMS_H
#define SR_INJECT_FFMPEG_STREAMS_H

#include "base/macros.h"

#include <stdatomic.h>
#include <stdint.h>

enum {
    SR_STREAM_BITS = 16,
    SR_LAST_STREAM = (1 << SR_STREAM_BITS) - 1,
    SR_SET_BITS = 10,
    SR_WAYS = 4
};

/*
 * A cache, since we do not see decoders die. A word is an address and a stream, and each set keeps
 * the newest first. An entry that is pushed out, or lost in a race, is back with the next packet.
 */
extern SR_HIDDEN _Atomic uint64_t sr_stream_sets[1 << SR_SET_BITS][SR_WAYS];

static inline uint64_t sr_stream_key(const void *decoder)
{
    return (uint64_t)(uintptr_t)decoder << SR_STREAM_BITS;
}

static inline _Atomic uint64_t *sr_stream_set(const void *decoder)
{
    return sr_stream_sets[(uintptr_t)decoder * UINT64_C(0x9E3779B97F4A7C15) >> (64 - SR_SET_BITS)];
}

/** Negative if it is unknown. */
static inline int sr_stream_of(const void *decoder)
{
    _Atomic uint64_t *set = sr_stream_set(decoder);
    for (int way = 0; way < SR_WAYS; way++) {
        uint64_t word = atomic_load_explicit(&set[way], memory_order_relaxed);
        if (word == 0)
            break;
        if ((word ^ sr_stream_key(decoder)) <= SR_LAST_STREAM)
            return (int)(word & SR_LAST_STREAM);
    }
    return -1;
}

void sr_set_stream_of(const void *decoder, int stream);

#endif
