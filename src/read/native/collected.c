#include "read/native/collected.h"

#include "read/native/decoder.h"

/** The first record of a kind in what is left of `records`, which then start after it. Or NULL. */
static const uint64_t *next_record(sr_words *records, sr_kind kind)
{
    while (records->count > 0) {
        const uint64_t *record = records->data;
        size_t words = sr_checked_words(record, record + records->count);
        if (words == 0)
            break;
        *records = (sr_words){record + words, records->count - words};
        if (sr_head_kind(*record) == kind)
            return record;
    }
    return NULL;
}

/** None if it is damaged. */
static sr_words context_of(sr_frame_decoder *frames, const sr_part *part)
{
    sr_words context = {0};
    sr_frame_decode(frames, &part->header, part->stored, &context, &(sr_words){0});
    return context;
}

static void add_reading(sr_builder *builder, sr_clock_readings *readings, sr_frame_decoder *frames,
                        const sr_part *part)
{
    sr_words context = context_of(frames, part);
    const uint64_t *record = next_record(&context, SR_HOST_CLOCK);
    sr_compound reading;
    if (record && sr_get_compound(record, sizeof(sr_host_clock_body), &reading))
        sr_builder_check(builder, SR_PUSH(readings, *(const sr_host_clock_body *)reading.fields));
    else if (context.data == NULL)
        sr_builder_problem(builder, "damaged", 1, 0,
                           "%s has a damaged reading of its sender's clock at byte %zu", part->path,
                           part->offset);
}

sr_clock_readings sr_take_clock_readings(sr_builder *builder, sr_parts *parts)
{
    sr_clock_readings readings = {0};
    sr_frame_decoder frames = {0};
    size_t kept = 0;
    SR_EACH (part, &parts->parts)
        if (part->header.flags & SR_FRAME_IS_COLLECTORS)
            add_reading(builder, &readings, &frames, part);
        else
            parts->parts.items[kept++] = *part;
    parts->parts.count = kept;
    sr_frame_decoder_release(&frames);
    sr_prepare_readings(&readings);
    return readings;
}

uint64_t sr_events_sent_away(sr_builder *builder, sr_frame_decoder *frames, const sr_part *first)
{
    uint64_t events = first->snapshot ? first->snapshot->tallies[SR_TALLY_SENT_AWAY] : 0;
    if (first->header.flags & SR_FRAME_IS_LAST && first->header.events == 0) {
        sr_words context = context_of(frames, first);
        for (const uint64_t *tally; (tally = next_record(&context, SR_TALLY));)
            if (tally[1] == SR_TALLY_SENT_AWAY)
                events = tally[2];
    }
    if (events > 0)
        sr_builder_problem(builder, "sent-away", events, 0,
                           "events that belong with %s are with a collector: name its folder too",
                           first->path);
    return events;
}
