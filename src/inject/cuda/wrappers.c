/**
 * The calls with which a profiler inside the program begins. CUPTI would tell neither of us of the
 * other: it would just hand our buffers to the newcomer, and put its clock on our records.
 */
#include "inject/cuda/collector.h"
#include "inject/cuda/library.h"
#include "inject/interpose/interpose.h"

#define WRAP(name, parameters, arguments)                                                          \
    SREEL_API CUptiResult sr_##name parameters;                                                    \
    SR_EXPORT_AS(sr_##name, name, "libcupti.so.12")                                                \
    SR_EXPORT_AS(sr_##name, name, "libcupti.so.13")                                                \
    CUptiResult sr_##name parameters                                                               \
    {                                                                                              \
        static sr_target target = {#name, .version = NULL};                                        \
        sr_function *real = sr_target_find(&target, __builtin_return_address(0));                  \
        if (!real)                                                                                 \
            return CUPTI_ERROR_NOT_INITIALIZED;                                                    \
        sr_cuda_give_way();                                                                        \
        return ((__typeof__(sr_##name) *)real)arguments;                                           \
    }

/* clang-format off */
WRAP(cuptiSubscribe, (CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data),
     (handle, callback, data))
WRAP(cuptiSubscribe_v2,
     (CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data, void *options),
     (handle, callback, data, options))
WRAP(cuptiActivityRegisterTimestampCallback, (CUpti_TimestampCallbackFunc clock), (clock))
WRAP(cuptiActivityRegisterCallbacks,
     (CUpti_BuffersCallbackRequestFunc lend, CUpti_BuffersCallbackCompleteFunc receive),
     (lend, receive))
WRAP(cuptiSetThreadIdType, (CUpti_ActivityThreadIdType type), (type))
WRAP(cuptiActivitySetAttribute, (CUpti_ActivityAttribute attribute, size_t *size, void *value),
     (attribute, size, value))
WRAP(cuptiActivityEnable, (CUpti_ActivityKind kind), (kind))
WRAP(cuptiFinalize, (void), ())
/* clang-format on */
