#include "record/frame_builder.h"

#include "format/preamble.h"

static sr_words words_of(const sr_word_buffer *buffer)
{
    return (sr_words){buffer->pages.data, buffer->count};
}

static void append(sr_frame_builder *frame, sr_word_buffer *buffer, sr_words words)
{
    if (!sr_page_buffer_fit(&buffer->pages, (buffer->count + words.count) * sizeof(uint64_t))) {
        frame->out_of_memory = true;
        return;
    }
    memcpy((uint64_t *)buffer->pages.data + buffer->count, words.data,
           words.count * sizeof(uint64_t));
    buffer->count += words.count;
}

void sr_frame_add_context(sr_frame_builder *frame, sr_words records)
{
    append(frame, &frame->context, records);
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
    append(frame, &frame->events, (sr_words){opening, (size_t)(at - opening)});
    append(frame, &frame->events, (sr_words){chunk->words + start, end - start});
}

static SR_NOINLINE void define(sr_frame_builder *frame, uint32_t id)
{
    sr_frame_add_context(frame, sr_definition_record(id));
    frame->is_defined[id] = !frame->out_of_memory;
}

static uint32_t count_events_and_define(sr_frame_builder *frame)
{
    sr_words events = words_of(&frame->events);
    uint32_t count = 0;
    frame->is_defined[0] = true;
    for (size_t i = 0; i < events.count; i++) {
        uint64_t head = events.data[i];
        if (SR_UNLIKELY(!frame->is_defined[sr_head_id(head)]))
            define(frame, sr_head_id(head));
        /* As a branch, this lets the processor run ahead through plain begins and ends. */
        if (SR_UNLIKELY(head & (SR_SIZED | SR_NOT_AN_EVENT))) {
            i += sr_record_words(head) - 1;
            count -= (head & SR_NOT_AN_EVENT) != 0;
        }
        count++;
    }
    return count;
}

sr_text sr_frame_finish(sr_frame_builder *frame, sr_frame_header *header)
{
    sr_text bytes = {0};
    header->events = count_events_and_define(frame);
    sr_words context = words_of(&frame->context);
    if (!frame->out_of_memory)
        bytes = sr_frame_encode(&frame->encoder, *header, context, words_of(&frame->events));

    for (size_t i = 0; i < context.count; i += sr_record_words(context.data[i]))
        frame->is_defined[sr_head_id(context.data[i])] = false;
    frame->context.count = frame->events.count = 0;
    frame->out_of_memory = false;
    return bytes;
}

void sr_frame_builder_release(sr_frame_builder *frame)
{
    sr_page_buffer_release(&frame->context.pages);
    sr_page_buffer_release(&frame->events.pages);
    sr_frame_encoder_release(&frame->encoder);
}
