/**
 * The functions behind the macros of <spanreel/spanreel.h>, for bindings and for what the macros
 * cannot say. All may be called from any thread or signal handler, with or without a recording.
 * They copy the text that they are given, and leave errno alone.
 */
#ifndef SPANREEL_EVENTS_H
#define SPANREEL_EVENTS_H

#include <spanreel/common.h>

#include <stddef.h>
#include <stdint.h>

/* Calling through the GOT saves the PLT's jump on every event. */
#if __has_attribute(noplt)
#define SREEL_HOT_API SREEL_API __attribute__((noplt))
#else
#define SREEL_HOT_API SREEL_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define SREEL_DEFAULT_LEVEL 30

/** Named "startup". With `mem_trace` or `disk_io_stats`, its spans carry what they used. */
#define SREEL_CHANNEL_STARTUP 7

/**
 * What an event is called, and how it is filtered. The library looks the text up once and keeps
 * the answer in `cache`, so a site that is kept is faster than a new one, and must not be changed.
 */
typedef struct sreel_site {
    const char *name;
    const char *category; /**< may be NULL */
    uint8_t channel;      /**< 0 to 63 */
    uint8_t level;        /**< 1 (essential) to 100 (detail) */
    uint16_t role;        /**< an sreel_role */
    uint32_t cache;       /**< starts as 0 */
} sreel_site;

/** A site on channel 0 at the default level. `category` may be NULL. */
static inline sreel_site sreel_make_site(const char *name, const char *category)
{
    sreel_site site = {name, category, 0, SREEL_DEFAULT_LEVEL, SREEL_ROLE_NONE, 0};
    return site;
}

typedef struct sreel_arg {
    const char *key;
    sreel_arg_type type;
    union {
        int64_t integer;
        double real;
        const char *string;
    } value;
} sreel_arg;

static inline sreel_arg sreel_int(const char *key, int64_t value)
{
    sreel_arg arg = {key, SREEL_ARG_INT, {value}};
    return arg;
}

static inline sreel_arg sreel_float(const char *key, double value)
{
    sreel_arg arg = {key, SREEL_ARG_FLOAT, {0}};
    arg.value.real = value;
    return arg;
}

static inline sreel_arg sreel_string(const char *key, const char *value)
{
    sreel_arg arg = {key, SREEL_ARG_STRING, {0}};
    arg.value.string = value;
    return arg;
}

/** Where sreel_span() puts a span. Like a site, it must not be changed after its first use. */
typedef struct sreel_track {
    const char *name; /**< may be NULL */
    int64_t pid;      /**< 0: this process */
    int64_t tid;      /**< the thread or stream number; 0: the name alone tells tracks apart */
    uint16_t kind;    /**< an sreel_track_kind */
    uint16_t device;  /**< a stream's device */
    uint32_t cache;   /**< starts as 0 */
} sreel_track;

typedef enum sreel_flow_phase {
    SREEL_FLOW_PHASE_BEGIN = 0,
    SREEL_FLOW_PHASE_STEP = 1,
    SREEL_FLOW_PHASE_END = 2,
} sreel_flow_phase;

/* What the macros read inline. A name that ends in an underscore is not for use. */
struct sreel_skipped_ {
    uint32_t recording; /* the one that `count` is for */
    uint32_t count;     /* spans that were filtered out, and are open */
};
SREEL_API extern uint32_t sreel_recording_;        /* new for each recording; 0: none */
SREEL_API extern uint8_t sreel_level_limits_[256]; /* by channel: the lowest level left out */
SREEL_API extern __thread struct sreel_skipped_ sreel_skips_;

/* sreel_begin() and sreel_end(), for a caller that has found its thread, and tried the filter. */
SREEL_HOT_API void sreel_begin_on_(struct sreel_skipped_ *thread, sreel_site *site);
SREEL_HOT_API void sreel_end_on_(struct sreel_skipped_ *thread);

static inline int sreel_is_recording(void)
{
    return __atomic_load_n(&sreel_recording_, __ATOMIC_RELAXED) != 0;
}

/** Begins a span on this thread. */
SREEL_HOT_API void sreel_begin(sreel_site *site);

/** Begins a span of work on `count` items, of which the first has the id `item`. */
SREEL_HOT_API void sreel_begin_work(sreel_site *site, int64_t item, int64_t count);

/** Adds args to this thread's innermost span. A key that comes again replaces its value. */
SREEL_HOT_API void sreel_add_args(const sreel_arg *args, size_t arg_count);

/** Ends this thread's innermost span. */
SREEL_HOT_API void sreel_end(void);

/** The clock of sreel_span(): CLOCK_MONOTONIC, in nanoseconds. */
SREEL_API int64_t sreel_now_ns(void);

/** Records a whole span that was timed elsewhere. A NULL `track` is the calling thread. */
SREEL_HOT_API void sreel_span(sreel_site *site, sreel_track *track, int64_t start_ns,
                              int64_t duration_ns, const sreel_arg *args, size_t arg_count);

/**
 * An async span may overlap others and end on any thread. Name and `id` pair the two calls; an end
 * whose name is empty pairs by `id` alone.
 */
SREEL_HOT_API void sreel_async_begin(sreel_site *site, uint64_t id, const sreel_arg *args,
                                     size_t arg_count);
SREEL_HOT_API void sreel_async_end(sreel_site *site, uint64_t id, const sreel_arg *args,
                                   size_t arg_count);

SREEL_HOT_API void sreel_instant(sreel_site *site, const sreel_arg *args, size_t arg_count);

SREEL_HOT_API void sreel_counter_int(sreel_site *site, int64_t value);
SREEL_HOT_API void sreel_counter_float(sreel_site *site, double value);
SREEL_HOT_API void sreel_queue_depth(sreel_site *site, int64_t depth, int64_t capacity);

/** Links the spans around the calls that share a name and an `id`, across processes too. */
SREEL_HOT_API void sreel_flow(sreel_site *site, uint64_t id, sreel_flow_phase phase);

/** Names the calling thread, for this recording and later ones. Keeps 63 bytes. */
SREEL_API void sreel_set_thread_name(const char *name);

#ifdef __cplusplus
}
#endif

#endif
