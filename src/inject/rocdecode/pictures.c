#include "inject/rocdecode/pictures.h"

#include "inject/interpose/interpose.h"
#include "inject/rocdecode/handles.h"

/* It has no role: it lasts until the program asks for it, so it is latency, and not work. */
static sreel_site site = {"picture", "rocdecode", 0, SREEL_DEFAULT_LEVEL, SREEL_ROLE_NONE, 0};

static bool is_index(int index)
{
    return index >= 0 && index < SR_MAX_PICTURES;
}

static uint64_t id_of(const sr_handle *decoder, int index)
{
    return (uintptr_t)&decoder->is_pending[index];
}

static void end(sr_handle *decoder, int index, bool was_retrieved)
{
    if (atomic_exchange(&decoder->is_pending[index], false))
        sreel_async_end(&site, id_of(decoder, index),
                        (sreel_arg[]){sreel_int("sreel.frames", was_retrieved)}, 1);
}

void sr_picture_begin(const void *decoder, const rocdec_picture *picture)
{
    if (!decoder || !is_index(picture->index) ||
        !sr_is_recorded(SREEL_DOMAIN_ROCDECODE, SR_OP_rocDecDecodeFrame) ||
        !sr_is_recorded(SREEL_DOMAIN_ROCDECODE, SR_OP_rocDecGetVideoFrame))
        return;
    sr_handle *known = sr_handle_find(SR_DECODER, decoder);
    if (!known && !(known = sr_handle_add(SR_DECODER, decoder)))
        return;
    if (picture->is_field && picture->is_second_field)
        return; /* it completes the picture that its first field began */
    end(known, picture->index, false);
    if (site.level >= __atomic_load_n(&sreel_level_limits_[site.channel], __ATOMIC_RELAXED))
        return; /* the filter would drop the begin, and might keep the end */
    sreel_arg args[] = {sreel_int("decoder", (intptr_t)decoder),
                        sreel_int("picture_index", picture->index)};
    sreel_async_begin(&site, id_of(known, picture->index), args, SR_COUNTOF(args));
    atomic_store_explicit(&known->is_pending[picture->index], true, memory_order_release);
}

void sr_picture_end(const void *decoder, int index, bool was_retrieved)
{
    sr_handle *known = sr_handle_find(SR_DECODER, decoder);
    if (known && is_index(index))
        end(known, index, was_retrieved);
}

void sr_pictures_abandon(const void *decoder)
{
    sr_handle *known = sr_handle_find(SR_DECODER, decoder);
    for (int index = 0; known && index < SR_MAX_PICTURES; index++)
        end(known, index, false);
    sr_handle_remove(known);
}
