/**
 * A preamble restates a thread's time, name and open spans. One starts every chunk, and every piece
 * of a chunk that is written by itself, so that losing what came before never mispairs what
 * follows.
 */
#ifndef SR_FORMAT_PREAMBLE_H
#define SR_FORMAT_PREAMBLE_H

#include "format/records.h"

enum {
    SR_RESTATED_SPANS = 64, /* the outermost; deeper ones are only counted */
    SR_MAX_THREAD_NAME = 63,
    SR_MAX_PREAMBLE_WORDS = 2 * SR_RESTATED_SPANS + 3 + 1 + (SR_MAX_THREAD_NAME + 7) / 8,
};

typedef struct sr_open_span {
    uint64_t ticks;
    uint32_t label;
    uint32_t skipped; /* for the recorder: unrecorded spans open between this one and its parent */
} sr_open_span;

uint64_t *sr_put_preamble(uint64_t *at, uint64_t ticks, sr_text thread_name,
                          const sr_open_span *open, size_t depth);

/** Writes the preamble that would follow `earlier`: the start of a chunk of our own making. */
uint64_t *sr_put_preamble_after(uint64_t *at, sr_words earlier);

#endif
