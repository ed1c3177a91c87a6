#include "inject/ffmpeg/streams.h"

_Atomic uint64_t sr_stream_sets[1 << SR_SET_BITS][SR_WAYS];

void sr_set_stream_of(const void *decoder, int stream)
{
    if (!decoder || stream < 0 || stream > SR_LAST_STREAM || sr_stream_of(decoder) == stream)
        return;
    _Atomic uint64_t *set = sr_stream_set(decoder);
    uint64_t word = sr_stream_key(decoder) | (uint64_t)stream;
    for (int way = 0; way < SR_WAYS; way++)
        word = atomic_exchange(&set[way], word);
}
