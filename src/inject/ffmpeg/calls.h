/** What is recorded of each FFmpeg call. Each function enters its call, and makes it. */
#ifndef SR_INJECT_FFMPEG_CALLS_H
#define SR_INJECT_FFMPEG_CALLS_H

#include "inject/ffmpeg/abi.h"
#include "inject/interpose/interpose.h"

typedef struct sr_av_call {
    sr_call report;
    bool knows_structs;
    bool made_item; /* it took a packet or a frame through its stage */
} sr_av_call;

#define SR_DECLARE_TRACE(name, role, category, library, parameters, ...)                           \
    typedef int name parameters;                                                                   \
    int sr_trace_##name(sr_av_call *call, name *real, SR_SPREAD parameters);
SR_FFMPEG_OPERATIONS(SR_DECLARE_TRACE)

#endif
