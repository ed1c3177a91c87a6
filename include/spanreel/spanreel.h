/**
 * The macros that instrument a C or C++ program. Run it under `sreel record`, or start a session.
 *
 *     SREEL_BEGIN("decode");
 *     SREEL_ARGS(sreel_int("bytes", packet->size));
 *     decode(packet);
 *     SREEL_END();
 *
 * A name is a string literal. Every macro that takes one also takes, after its own arguments, an
 * optional category (a literal or NULL), channel (0 to 63) and level (1 to 100), all constants:
 *
 *     SREEL_BEGIN("decode", "video", CHANNEL_CAMERA, 50);
 *     SREEL_COUNTER("frames", frames, "video");
 *
 * With no recording, a macro tests one flag and does not evaluate its arguments. Defining
 * SREEL_DISABLE compiles every macro out, and the program then needs no library.
 */
#ifndef SPANREEL_SPANREEL_H
#define SPANREEL_SPANREEL_H

#include <spanreel/events.h>
#include <spanreel/session.h>

/* Spans. They nest, and end on the thread that began them. */

/** SREEL_BEGIN(name) */
#define SREEL_BEGIN(...) SREEL_BEGIN_(SREEL_ROLE_NONE, __VA_ARGS__, 0, 0, 0, 0)
/** SREEL_BEGIN_DYNAMIC(name): the name, and the category, may be made at run time. */
#define SREEL_BEGIN_DYNAMIC(...) SREEL_BEGIN_DYNAMIC_(__VA_ARGS__, 0, 0, 0, 0)
/** Ends the innermost span, of whatever kind. */
#define SREEL_END() SREEL_IF_RECORDING_(sreel_end_inline_())
/** SREEL_SCOPE(name): a span from here to the end of the block, however the block is left. */
#define SREEL_SCOPE(...) SREEL_SCOPE_(SREEL_BEGIN(__VA_ARGS__))
/** SREEL_SCOPE_DYNAMIC(name) */
#define SREEL_SCOPE_DYNAMIC(...) SREEL_SCOPE_(SREEL_BEGIN_DYNAMIC(__VA_ARGS__))
/** SREEL_ARGS(sreel_int(key, value), ...): adds to the innermost span, at its begin or its end. */
#define SREEL_ARGS(...) SREEL_IF_RECORDING_(SREEL_ADD_ARGS_(__VA_ARGS__))

/* Pipeline marks: spans and counters whose meaning the analysis knows. SREEL_END() ends them. */

/** SREEL_STEP_BEGIN(name): one iteration of the main loop. */
#define SREEL_STEP_BEGIN(...) SREEL_BEGIN_(SREEL_ROLE_STEP, __VA_ARGS__, 0, 0, 0, 0)
/** SREEL_WORK_BEGIN(stage, item, count): the stage works on `count` items, from id `item`. */
#define SREEL_WORK_BEGIN(...)                                                                      \
    SREEL_PAIR_(sreel_begin_work, SREEL_ROLE_WORK, __VA_ARGS__, 0, 0, 0, 0)
/** SREEL_WAIT_INPUT_BEGIN(name): this thread has nothing to work on. */
#define SREEL_WAIT_INPUT_BEGIN(...) SREEL_BEGIN_(SREEL_ROLE_WAIT_INPUT, __VA_ARGS__, 0, 0, 0, 0)
/** SREEL_WAIT_OUTPUT_BEGIN(name): this thread has nowhere to put its result. */
#define SREEL_WAIT_OUTPUT_BEGIN(...) SREEL_BEGIN_(SREEL_ROLE_WAIT_OUTPUT, __VA_ARGS__, 0, 0, 0, 0)
/** SREEL_QUEUE_DEPTH(queue, depth, capacity): a capacity of 0 means unbounded. */
#define SREEL_QUEUE_DEPTH(...)                                                                     \
    SREEL_PAIR_(sreel_queue_depth, SREEL_ROLE_NONE, __VA_ARGS__, 0, 0, 0, 0)

/* Other events. */

/** SREEL_ASYNC_BEGIN(name, id): may overlap other spans, and end on any thread. */
#define SREEL_ASYNC_BEGIN(...) SREEL_ASYNC_(sreel_async_begin, __VA_ARGS__, 0, 0, 0, 0)
/** SREEL_ASYNC_END(name, id) */
#define SREEL_ASYNC_END(...) SREEL_ASYNC_(sreel_async_end, __VA_ARGS__, 0, 0, 0, 0)
/** SREEL_INSTANT(name) */
#define SREEL_INSTANT(...) SREEL_INSTANT_(__VA_ARGS__, 0, 0, 0, 0)
/** SREEL_COUNTER(name, number): an integer stays an integer. */
#define SREEL_COUNTER(...) SREEL_COUNTER_(__VA_ARGS__, 0, 0, 0, 0)
/** SREEL_FLOW_BEGIN(name, id): an arrow from the span around it to those of its steps and end. */
#define SREEL_FLOW_BEGIN(...) SREEL_FLOW_(SREEL_FLOW_PHASE_BEGIN, __VA_ARGS__, 0, 0, 0, 0)
#define SREEL_FLOW_STEP(...) SREEL_FLOW_(SREEL_FLOW_PHASE_STEP, __VA_ARGS__, 0, 0, 0, 0)
#define SREEL_FLOW_END(...) SREEL_FLOW_(SREEL_FLOW_PHASE_END, __VA_ARGS__, 0, 0, 0, 0)
/** SREEL_THREAD_NAME(name): any string. It holds for later recordings too. */
#define SREEL_THREAD_NAME(name) SREEL_IF_(SREEL_COMPILED_IN_, sreel_set_thread_name(name))

/* What follows is not for use: a name that ends in an underscore may change. */

/* Disabled code is still compiled, so it cannot rot, and leaves no variable unused. */
#ifdef SREEL_DISABLE
#define SREEL_COMPILED_IN_ 0
#define SREEL_SCOPE_(...) __VA_ARGS__
#else
#define SREEL_COMPILED_IN_ 1
#define SREEL_SCOPE_(...) SREEL_NUMBERED_SCOPE_(__COUNTER__, __VA_ARGS__)
#endif

#define SREEL_INLINE_ static inline __attribute__((always_inline))

#define SREEL_IF_(condition, ...)                                                                  \
    do {                                                                                           \
        if (condition) {                                                                           \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)
#define SREEL_IF_RECORDING_(...) SREEL_IF_(SREEL_COMPILED_IN_ &&sreel_is_recording(), __VA_ARGS__)

#define SREEL_LEVEL_(level) ((level) != 0 ? (level) : SREEL_DEFAULT_LEVEL)
#define SREEL_SITE_(name, category, channel, level, role)                                          \
    {                                                                                              \
        name, category, channel, SREEL_LEVEL_(level), role, 0                                      \
    }
#define SREEL_AT_SITE_(role, name, category, channel, level, call)                                 \
    SREEL_IF_RECORDING_(static sreel_site sreel_site_ =                                            \
                            SREEL_SITE_("" name, category, channel, level, role);                  \
                        call)

#define SREEL_BEGIN_(role, name, category, channel, level, ...)                                    \
    SREEL_AT_SITE_(role, name, category, channel, level,                                           \
                   sreel_begin_inline_(&sreel_site_, channel, SREEL_LEVEL_(level)))
#define SREEL_BEGIN_DYNAMIC_(name, category, channel, level, ...)                                  \
    SREEL_IF_RECORDING_(sreel_begin_dynamic_(name, category, channel, SREEL_LEVEL_(level)))
#define SREEL_PAIR_(function, role, name, first, second, category, channel, level, ...)            \
    SREEL_AT_SITE_(role, name, category, channel, level,                                           \
                   function(&sreel_site_, (int64_t)(first), (int64_t)(second)))
#define SREEL_ASYNC_(function, name, id, category, channel, level, ...)                            \
    SREEL_AT_SITE_(SREEL_ROLE_NONE, name, category, channel, level,                                \
                   function(&sreel_site_, (uint64_t)(id), NULL, 0))
#define SREEL_INSTANT_(name, category, channel, level, ...)                                        \
    SREEL_AT_SITE_(SREEL_ROLE_NONE, name, category, channel, level,                                \
                   sreel_instant(&sreel_site_, NULL, 0))
#define SREEL_FLOW_(phase, name, id, category, channel, level, ...)                                \
    SREEL_AT_SITE_(SREEL_ROLE_NONE, name, category, channel, level,                                \
                   sreel_flow(&sreel_site_, (uint64_t)(id), phase))

/* Only a floating type keeps a half; the test is a constant, and `number` is evaluated once. */
#define SREEL_COUNTER_(name, number, category, channel, level, ...)                                \
    SREEL_AT_SITE_(SREEL_ROLE_NONE, name, category, channel, level,                                \
                   (__typeof__((number) + 0))0.5 > 0                                               \
                       ? sreel_counter_float(&sreel_site_, (double)(number))                       \
                       : sreel_counter_int(&sreel_site_, (int64_t)(number)))

/* Each of these is one expression, so that C++ temporaries live until their text is copied. */
#ifdef __cplusplus
extern "C++" template <size_t count> inline void sreel_add_args_(const sreel_arg (&args)[count])
{
    sreel_add_args(args, count);
}
#define SREEL_ADD_ARGS_(...) sreel_add_args_({__VA_ARGS__})
#else
#define SREEL_ADD_ARGS_(...)                                                                       \
    sreel_add_args((const sreel_arg[]){__VA_ARGS__},                                               \
                   sizeof((const sreel_arg[]){__VA_ARGS__}) / sizeof(sreel_arg))
#endif

static inline void sreel_begin_dynamic_(const char *name, const char *category, uint8_t channel,
                                        uint8_t level)
{
    sreel_site site = {name, category, channel, level, SREEL_ROLE_NONE, 0};
    sreel_begin(&site);
}

#define SREEL_JOIN_(prefix, number) prefix##number
#define SREEL_NUMBERED_SCOPE_(number, ...)                                                         \
    __attribute__((cleanup(sreel_end_scope_), unused))                                             \
    const int SREEL_JOIN_(sreel_scope_, number) = sreel_is_recording();                            \
    SREEL_IF_(SREEL_JOIN_(sreel_scope_, number), __VA_ARGS__)

/*
 * An executable reaches a thread-local in one instruction, so it finds its thread for the recorder,
 * and counts filtered spans without a call. In a shared library that would take a call of its own.
 */
#if defined(__PIC__) && !defined(__PIE__)
#define sreel_begin_inline_(site, channel, level) sreel_begin(site)
#define sreel_end_inline_() sreel_end()
#else
SREEL_INLINE_ int sreel_can_skip_(void)
{
    return __atomic_load_n(&sreel_skips_.recording, __ATOMIC_RELAXED) ==
           __atomic_load_n(&sreel_recording_, __ATOMIC_RELAXED);
}

SREEL_INLINE_ void sreel_begin_inline_(sreel_site *site, uint8_t channel, uint8_t level)
{
    if (level >= __atomic_load_n(&sreel_level_limits_[channel], __ATOMIC_RELAXED) &&
        sreel_can_skip_())
        sreel_skips_.count++;
    else
        sreel_begin_on_(&sreel_skips_, site);
}

SREEL_INLINE_ void sreel_end_inline_(void)
{
    if (sreel_skips_.count != 0 && sreel_can_skip_())
        sreel_skips_.count--;
    else
        sreel_end_on_(&sreel_skips_);
}
#endif

static inline void sreel_end_scope_(const int *began)
{
    if (*began)
        SREEL_END();
}

#endif
