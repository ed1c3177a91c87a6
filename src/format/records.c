#include "format/records.h"

/** Writes the head and zeroes the padding; the caller fills in the body. */
static uint64_t *put_sized(uint64_t *at, sr_kind kind, uint32_t id, size_t size)
{
    uint64_t *end = at + sr_sized_words(size);
    end[-1] = 0;
    at[0] = sr_head(kind, id, size);
    return end;
}

static char *append(char *at, sr_text text)
{
    return text.size ? mempcpy(at, text.data, text.size) : at;
}

uint64_t *sr_put_text(uint64_t *at, sr_kind kind, uint32_t id, sr_text text)
{
    uint64_t *end = put_sized(at, kind, id, text.size);
    append((char *)(at + 1), text);
    return end;
}

uint64_t *sr_put_compound(uint64_t *at, uint32_t id, const sr_compound *compound)
{
    sr_body body = {(uint32_t)compound->fields_size, (uint32_t)compound->first.size};
    uint64_t *end = put_sized(at, compound->kind, id,
                              compound->fields_size + compound->first.size + compound->second.size);
    char *texts = mempcpy(at + 1, compound->fields, compound->fields_size);
    memcpy(at + 1, &body, sizeof body);
    append(append(texts, compound->first), compound->second);
    return end;
}

bool sr_get_compound(const uint64_t *record, size_t fields_size, sr_compound *compound)
{
    sr_text all = sr_record_text(record);
    sr_body body;
    if (all.size < fields_size)
        return false;
    memcpy(&body, all.data, sizeof body);
    size_t second_at = (size_t)body.struct_size + body.first_text_size;
    if (body.struct_size < fields_size || second_at > all.size)
        return false;
    *compound = (sr_compound){
        .kind = sr_head_kind(*record),
        .fields = all.data,
        .fields_size = body.struct_size,
        .first = {all.data + body.struct_size, body.first_text_size},
        .second = {all.data + second_at, all.size - second_at},
    };
    return true;
}

uint32_t sr_count_events(sr_words records)
{
    enum { RUN = 8 };
    uint32_t events = 0;
    for (size_t i = 0; i < records.count;) {
        /* One-word events are most of all, and a run of them need not be walked. */
        uint64_t kinds = i + RUN <= records.count ? 0 : SR_NOT_AN_EVENT;
        if (!kinds)
            for (size_t j = 0; j < RUN; j++)
                kinds |= records.data[i + j];
        if (!(kinds & (SR_SIZED | SR_NOT_AN_EVENT))) {
            events += RUN;
            i += RUN;
            continue;
        }
        for (size_t end = SR_MIN(i + RUN, records.count); i < end;
             i += sr_record_words(records.data[i]))
            events += !(records.data[i] & SR_NOT_AN_EVENT);
    }
    return events;
}
