/**
 * What every reader feeds, in any order. A failure sticks: later calls do nothing harmful, return
 * and accept SR_NONE, and sr_builder_finish() reports it. So readers check once in a while.
 */
#ifndef SR_MODEL_BUILDER_H
#define SR_MODEL_BUILDER_H

#include "model/trace.h"

enum { SR_MAX_ARGS = 4096 }; /* of one event */

/** What tells one track from another. */
typedef struct sr_track_key {
    int64_t tid;
    uint32_t process;
    uint32_t kind; /* an sr_track_kind */
    uint32_t device;
    sr_string name;  /* for a track that has no number */
    uint64_t serial; /* for threads that had the same tid in turn */
} sr_track_key;

/** Half of a span, waiting for its other half. */
typedef struct sr_edge {
    int64_t time_ns;
    uint64_t group; /* an end looks for its begin in its own group only */
    uint32_t order; /* set by the builder, to settle ties */
    uint32_t track; /* the begin's is the span's */
    uint32_t label; /* an end that has no name closes any span */
    sr_args args;
    uint8_t role;
    bool is_end;
} sr_edge;

typedef struct sr_loose_flow_point {
    sr_flow_point point; /* `flow` is the input's id, which may be used again */
    uint32_t track;
    sr_string name;
    uint32_t input;
    uint32_t order;
} sr_loose_flow_point;

typedef struct sr_builder {
    sreel_trace *trace;
    sreel_error failure;
    uint32_t input; /* counts the inputs; ids of one mean nothing in another */
    sr_interner label_keys, process_keys, track_keys, counter_keys, problem_keys;
    SR_VEC(sr_edge) edges;
    SR_VEC(sr_loose_flow_point) flow_points;
    sr_bytes scratch;
} sr_builder;

void sr_builder_init(sr_builder *builder);

/** Sorts, nests, and hands over the trace. */
sreel_status sr_builder_finish(sr_builder *builder, sreel_trace **trace, sreel_error *error);

void sr_builder_release(sr_builder *builder);

static inline bool sr_builder_failed(const sr_builder *builder)
{
    return builder->failure.status != SREEL_OK;
}

void sr_builder_fail_memory(sr_builder *builder);

/** Notes that memory ran out, unless `allocated`. Returns `allocated`. */
static inline bool sr_builder_check(sr_builder *builder, bool allocated)
{
    if (SR_UNLIKELY(!allocated))
        sr_builder_fail_memory(builder);
    return allocated;
}

/** Bytes that are not UTF-8 become U+FFFD, and a problem. */
sr_string sr_builder_string(sr_builder *builder, sr_text text);

uint32_t sr_builder_label(sr_builder *builder, sr_string name, sr_string category);

/** `origin` tells apart processes of one input that have the same pid. */
uint32_t sr_builder_process(sr_builder *builder, uint64_t origin, int64_t pid);

uint32_t sr_builder_track(sr_builder *builder, sr_track_key key);

/** The process's track for async spans of this name. */
uint32_t sr_builder_async_track(sr_builder *builder, uint32_t process, uint32_t label);

/** Adds an arg to `args`, or replaces the one with its key. Returns the list's new place. */
sr_args sr_builder_arg(sr_builder *builder, sr_args args, sr_arg arg);

/** Makes a span that lasts until the trace's end, unless sr_span_finish() is called. */
static inline void sr_span_open(sr_span *span, int64_t start_ns, uint32_t label, uint8_t role)
{
    span->start_ns = start_ns;
    span->duration_ns = SR_MAX_TIME - start_ns;
    span->label = label;
    span->args = 0;
    span->role = role;
    span->is_unfinished = true;
}

static inline void sr_span_finish(sr_span *span, int64_t end_ns)
{
    span->duration_ns = SR_MAX(end_ns, span->start_ns) - span->start_ns;
    span->is_unfinished = false;
}

/** Its index on the track, which holds until sr_builder_finish(). */
uint32_t sr_builder_span(sr_builder *builder, uint32_t track, sr_span span);

void sr_builder_edge(sr_builder *builder, sr_edge edge);

/**
 * Makes spans of the edges given so far. In time order, an end closes the innermost open begin of
 * its group and name. Ends that close nothing are a problem, said to be in `where`.
 */
void sr_builder_pair_edges(sr_builder *builder, const char *where);

void sr_builder_instant(sr_builder *builder, uint32_t track, sr_instant instant);

/** `point.flow` is the input's id: with the name, it tells flows apart. */
void sr_builder_flow_point(sr_builder *builder, uint32_t track, sr_flow_point point);

/** NULL on failure; valid until the next call. */
sr_counter *sr_builder_sample(sr_builder *builder, uint32_t process, uint32_t label,
                              sr_sample sample);

/** Adds to the problem of this kind. Only its first message is kept. */
SR_PRINTF(5, 6)
void sr_builder_problem(sr_builder *builder, const char *kind, uint64_t count, uint64_t lost_events,
                        const char *format, ...);

#endif
