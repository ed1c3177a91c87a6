#define ZSTD_STATIC_LINKING_ONLY /* for a context in memory of our own, which malloc never sees */
#include "format/frame.h"

#include "format/shuffle.h"

enum {
    ZSTD_LEVEL = 1,
    PLANES = sizeof(uint64_t),
    /* Planes differ so much that each repays its own entropy tables, unless they are tiny. */
    SMALLEST_SEPARATE_PLANE = 256,
};

uint32_t sr_checksum(const void *data, size_t size)
{
    uint32_t hash = 2166136261;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 16777619;
    return hash;
}

static bool prepare(sr_frame_encoder *encoder)
{
    size_t size = ZSTD_estimateCCtxSize(ZSTD_LEVEL);
    if (!sr_page_buffer_fit(&encoder->workspace, size))
        return false;
    encoder->zstd = ZSTD_initStaticCCtx(encoder->workspace.data, size);
    if (!encoder->zstd)
        return false;
    ZSTD_CCtx_reset(encoder->zstd, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_checksumFlag, 1);
    return true;
}

static bool append_compressed(sr_frame_encoder *encoder, size_t *used, const void *data,
                              size_t size)
{
    size_t bound = ZSTD_compressBound(size);
    if (!sr_page_buffer_fit(&encoder->frame, *used + bound))
        return false;
    size_t stored =
        ZSTD_compress2(encoder->zstd, (char *)encoder->frame.data + *used, bound, data, size);
    *used += stored;
    return !ZSTD_isError(stored);
}

sr_text sr_frame_encode(sr_frame_encoder *encoder, sr_frame_header header, sr_words context,
                        sr_words events)
{
    size_t used = sizeof header;
    size_t event_bytes = events.count * sizeof(uint64_t);
    if ((!encoder->zstd && !prepare(encoder)) ||
        !sr_page_buffer_fit(&encoder->planes, event_bytes) ||
        !append_compressed(encoder, &used, context.data, context.count * sizeof(uint64_t)))
        return (sr_text){0};

    sr_shuffle(encoder->planes.data, events.data, events.count);
    size_t part = events.count >= SMALLEST_SEPARATE_PLANE ? event_bytes / PLANES : event_bytes;
    for (size_t at = 0; at < event_bytes; at += part)
        if (!append_compressed(encoder, &used, (char *)encoder->planes.data + at, part))
            return (sr_text){0};

    memcpy(header.magic, SR_FRAME_MAGIC, sizeof header.magic);
    header.version = SR_FORMAT_VERSION;
    header.context_words = (uint32_t)context.count;
    header.event_words = (uint32_t)events.count;
    header.stored_size = (uint32_t)(used - sizeof header);
    header.checksum = 0;
    header.checksum = sr_checksum(&header, sizeof header);
    memcpy(encoder->frame.data, &header, sizeof header);
    return (sr_text){encoder->frame.data, used};
}

void sr_frame_encoder_release(sr_frame_encoder *encoder)
{
    sr_page_buffer_release(&encoder->workspace);
    sr_page_buffer_release(&encoder->planes);
    sr_page_buffer_release(&encoder->frame);
    encoder->zstd = NULL;
}
