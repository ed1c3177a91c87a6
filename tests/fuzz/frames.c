#include "format/frame.h"
#include "fuzz.h"

enum { MOST_WORDS = 4096, MOST_FRAMES = 16 };

static bool is_frame(sr_text bytes, sr_frame_header *header)
{
    return sr_frame_read_header(bytes, header) == SR_HEADER_GOOD &&
           header->stored_size <= bytes.size - sizeof *header &&
           header->context_words <= MOST_WORDS && header->event_words <= MOST_WORDS;
}

/** The offset of one of the frames, or `size` if there is none. */
static size_t choose_frame(const char *data, size_t size, unsigned seed)
{
    size_t starts[MOST_FRAMES];
    size_t count = 0;
    sr_frame_header header;
    for (size_t at = 0; at < size && count < MOST_FRAMES; at++)
        if (data[at] == SR_FRAME_MAGIC[0] && is_frame((sr_text){data + at, size - at}, &header))
            starts[count++] = at;
    return count ? starts[seed % count] : size;
}

static sr_words mutate_words(sr_words words)
{
    static uint64_t copy[MOST_WORDS];
    size_t size = words.count * sizeof *copy;
    if (size)
        memcpy(copy, words.data, size);
    return (sr_words){copy, LLVMFuzzerMutate((uint8_t *)copy, size, sizeof copy) / sizeof *copy};
}

size_t mutate_frames(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    static sr_frame_decoder decoder;
    static sr_frame_encoder encoder;
    char *bytes = (char *)data;
    size_t start = choose_frame(bytes, size, seed / 8);
    sr_frame_header header;
    sr_words context;
    sr_words events;
    unsigned way = seed % 8;
    if (way == 0 || !is_frame((sr_text){bytes + start, size - start}, &header) ||
        sr_frame_decode(&decoder, &header, bytes + start + sizeof header, &context, &events) !=
            SR_DECODED)
        return LLVMFuzzerMutate(data, size, room);

    size_t end = start + sizeof header + header.stored_size;
    if (way == 1)
        LLVMFuzzerMutate((uint8_t *)&header, sizeof header, sizeof header);
    else if (way < 4)
        context = mutate_words(context);
    else
        events = mutate_words(events);
    sr_text frame = sr_frame_encode(&encoder, header, context, events);
    size_t new_size = start + frame.size + (size - end);
    if (new_size > room)
        return size;
    memmove(bytes + start + frame.size, bytes + end, size - end);
    memcpy(bytes + start, frame.data, frame.size);
    return new_size;
}
