#include "record/frame_builder.h"

#include "format/preamble.h"

enum { PREFETCH_WORDS = 256 };

static sr_words words_of(const sr_word_buffer *buffer)
{
    return (sr_words){buffer->pages.data, buffer->count};
}

/** Room for `count` more words, or NULL. */
static uint64_t *extend(sr_frame_builder *frame, sr_word_buffer *buffer, size_t count)
{
    if (!sr_page_buffer_fit(&buffer->pages, (buffer->count + count) * sizeof(uint64_t))) {
        frame->out_of_memory = true;
        return NULL;
    }
    buffer->count += count;
    return (uint64_t *)buffer->pages.data + buffer->count - count;
}

void sr_frame_add_context(sr_frame_builder *frame, sr_words records)
{
    uint64_t *copy = extend(frame, &frame->context, records.count);
    if (copy)
        memcpy(copy, records.data, records.count * sizeof *copy);
}

static SR_NOINLINE void define(sr_frame_builder *frame, uint32_t id)
{
    sr_frame_add_context(frame, sr_definition_record(id));
    frame->is_defined[id] = !frame->out_of_memory;
}

/** Copies records, counts the events among them, and defines what they name, in one pass. */
static void add_records(sr_frame_builder *frame, sr_words records)
{
    uint64_t *copy = extend(frame, &frame->events, records.count);
    if (!copy)
        return;
    size_t not_events = 0; /* words, other than the heads of events */
    frame->is_defined[0] = true;
    for (size_t i = 0; i < records.count; i++) {
        /* A chunk is in another core's cache, and fetching it would take longer than all this. */
        __builtin_prefetch(records.data + i + PREFETCH_WORDS);
        uint64_t head = copy[i] = records.data[i];
        if (SR_UNLIKELY(!frame->is_defined[sr_head_id(head)]))
            define(frame, sr_head_id(head));
        /* As a branch, this lets the processor run ahead through plain begins and ends. */
        if (SR_UNLIKELY(head & (SR_SIZED | SR_NOT_AN_EVENT))) {
            size_t rest = sr_record_words(head) - 1;
            memcpy(copy + i + 1, records.data + i + 1, rest * sizeof *copy);
            not_events += rest + ((head & SR_NOT_AN_EVENT) != 0);
            i += rest;
        }
    }
    frame->event_count += (uint32_t)(records.count - not_events);
}

void sr_frame_add_piece(sr_frame_builder *frame, const sr_region *chunk, uint32_t start,
                        uint32_t end)
{
    sr_piece_body piece = {
        .thread = chunk->thread, .sequence = chunk->sequence, .end = end, .tid = chunk->tid};
    uint64_t opening[1 + sizeof piece / sizeof(uint64_t) + SR_MAX_PREAMBLE_WORDS];
    uint64_t *at = sr_put_compound(
        opening, 0,
        &(sr_compound){.kind = SR_PIECE, .fields = &piece, .fields_size = sizeof piece});
    if (start > 0)
        at = sr_put_preamble_after(at, (sr_words){chunk->words, start});
    add_records(frame, (sr_words){opening, (size_t)(at - opening)});
    add_records(frame, (sr_words){chunk->words + start, end - start});
}

sr_text sr_frame_finish(sr_frame_builder *frame, sr_frame_header *header)
{
    sr_text bytes = {0};
    header->events = frame->event_count;
    sr_words context = words_of(&frame->context);
    if (!frame->out_of_memory)
        bytes = sr_frame_encode(&frame->encoder, *header, context, words_of(&frame->events));

    for (size_t i = 0; i < context.count; i += sr_record_words(context.data[i]))
        frame->is_defined[sr_head_id(context.data[i])] = false;
    frame->context.count = frame->events.count = 0;
    frame->event_count = 0;
    frame->out_of_memory = false;
    return bytes;
}

void sr_frame_builder_release(sr_frame_builder *frame)
{
    sr_page_buffer_release(&frame->context.pages);
    sr_page_buffer_release(&frame->events.pages);
    sr_frame_encoder_release(&frame->encoder);
}
