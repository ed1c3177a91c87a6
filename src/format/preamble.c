#include "format/preamble.h"

uint64_t *sr_put_preamble(uint64_t *at, uint64_t ticks, sr_text thread_name,
                          const sr_open_span *open, size_t depth)
{
    for (size_t i = 0; i < SR_MIN(depth, SR_RESTATED_SPANS); i++) {
        *at++ = sr_head(SR_OPEN, open[i].label, 0);
        *at++ = open[i].ticks;
    }
    *at++ = sr_head(SR_RESUME, 0, 0);
    *at++ = ticks;
    *at++ = depth;
    return sr_put_text(at, SR_THREAD_NAME, 0, thread_name);
}

uint64_t *sr_put_preamble_after(uint64_t *at, sr_words earlier)
{
    sr_open_span open[SR_RESTATED_SPANS] = {0};
    size_t depth = 0;
    uint64_t ticks = 0;
    sr_text thread_name = {0};
    for (size_t i = 0; i < earlier.count; i += sr_record_words(earlier.data[i])) {
        const uint64_t *record = &earlier.data[i];
        sr_kind kind = sr_head_kind(*record);
        if (!sr_head_is_sized(*record))
            ticks += sr_head_value(*record);
        if (kind == SR_BEGIN || kind == SR_BEGIN_WORK || kind == SR_OPEN) {
            if (depth < SR_RESTATED_SPANS)
                open[depth] = (sr_open_span){.ticks = kind == SR_OPEN ? record[1] : ticks,
                                             .label = sr_head_id(*record)};
            depth++;
        } else if (kind == SR_END) {
            depth--;
        } else if (kind == SR_TIME) {
            ticks = record[1];
        } else if (kind == SR_RESUME) {
            ticks = record[1];
            depth = record[2];
        } else if (kind == SR_THREAD_NAME) {
            thread_name = sr_record_text(record);
        }
    }
    return sr_put_preamble(at, ticks, thread_name, open, depth);
}
