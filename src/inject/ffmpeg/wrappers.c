/** Exports each operation once for each release of FFmpeg. */
#include "inject/ffmpeg/calls.h"

#include <errno.h>

/*
 * A call that nobody chose is traced too, since others depend on what it learns. Entering and
 * exiting then do nothing.
 */
#define FOR_ANY_RELEASE(name, parameters, arguments)                                               \
    static SR_NOINLINE int call_##name(int release, sr_target *target, const void *caller,         \
                                       SR_SPREAD parameters)                                       \
    {                                                                                              \
        name *real = (name *)sr_target_find(target, caller);                                       \
        if (!real)                                                                                 \
            return -ENOSYS;                                                                        \
        sr_av_call call;                                                                           \
        prepare(&call, SR_OP_##name, release);                                                     \
        return finish(&call, sr_trace_##name(&call, real, SR_SPREAD arguments));                   \
    }

static inline void prepare(sr_av_call *call, int operation, int release)
{
    sr_call_prepare(&call->report, SREEL_DOMAIN_FFMPEG, operation);
    call->knows_structs = release >= SR_FIRST_KNOWN_RELEASE && release <= SR_LAST_KNOWN_RELEASE;
    call->made_item = false;
}

static inline int finish(sr_av_call *call, int result)
{
    sr_call_add_int(&call->report, "sreel.count", call->made_item);
    sreel_api_exit_(&call->report, result);
    return result;
}

#define OF_AVFORMAT(format, codec, filter, scale) format
#define OF_AVCODEC(format, codec, filter, scale) codec
#define OF_AVFILTER(format, codec, filter, scale) filter
#define OF_SWSCALE(format, codec, filter, scale) scale
#define QUOTED(version) #version

#define IN_VERSION(release, node, name, parameters, arguments)                                     \
    SREEL_API name sr_##name##_##release;                                                          \
    SR_EXPORT_AS(sr_##name##_##release, name, QUOTED(node))                                        \
    int sr_##name##_##release parameters                                                           \
    {                                                                                              \
        static sr_target target = {#name, .version = (release) ? QUOTED(node) : NULL};             \
        return call_##name(release, &target, __builtin_return_address(0), SR_SPREAD arguments);    \
    }

#define FOR_ONE_RELEASE(release, format, codec, filter, scale, library, ...)                       \
    IN_VERSION(release, OF_##library(format, codec, filter, scale), __VA_ARGS__)

#define WRAPPERS(name, role, category, library, parameters, arguments)                             \
    FOR_ANY_RELEASE(name, parameters, arguments)                                                   \
    SR_FFMPEG_RELEASES(FOR_ONE_RELEASE, library, name, parameters, arguments)
SR_FFMPEG_OPERATIONS(WRAPPERS)
