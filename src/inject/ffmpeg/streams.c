#include "inject/ffmpeg/streams.h"

#include <stdatomic.h>
#include <stdint.h>

enum { STREAM_BITS = 16, STREAM_MASK = (1 << STREAM_BITS) - 1, SET_BITS = 10, WAYS = 4 };

/*
 * A cache, since we do not see decoders die. A word is an address and a stream, and each set keeps
 * the newest first. An entry that is pushed out, or lost in a race, is back with the next packet.
 */
static _Atomic uint64_t sets[1 << SET_BITS][WAYS];

static uint64_t key_of(const void *decoder)
{
    return (uint64_t)(uintptr_t)decoder << STREAM_BITS;
}

static _Atomic uint64_t *set_of(const void *decoder)
{
    return sets[(uintptr_t)decoder * UINT64_C(0x9E3779B97F4A7C15) >> (64 - SET_BITS)];
}

int sr_stream_of(const void *decoder)
{
    _Atomic uint64_t *set = set_of(decoder);
    for (int way = 0; decoder && way < WAYS; way++) {
        uint64_t word = atomic_load_explicit(&set[way], memory_order_relaxed);
        if ((word ^ key_of(decoder)) <= STREAM_MASK)
            return (int)(word & STREAM_MASK);
    }
    return -1;
}

void sr_set_stream_of(const void *decoder, int stream)
{
    if (stream < 0 || stream > STREAM_MASK || sr_stream_of(decoder) == stream)
        return;
    _Atomic uint64_t *set = set_of(decoder);
    uint64_t word = key_of(decoder) | (uint64_t)stream;
    for (int way = 0; way < WAYS; way++)
        word = atomic_exchange(&set[way], word);
}
