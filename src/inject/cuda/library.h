/** CUPTI, found at run time. */
#ifndef SR_INJECT_CUDA_LIBRARY_H
#define SR_INJECT_CUDA_LIBRARY_H

#include "base/macros.h"

#include <cupti_activity.h>
#include <stdbool.h>

#define CUPTI_FUNCTIONS(X)                                                                         \
    X(ActivityDisable)                                                                             \
    X(ActivityEnable)                                                                              \
    X(ActivityFlushAll)                                                                            \
    X(ActivityGetNextRecord)                                                                       \
    X(ActivityGetNumDroppedRecords)                                                                \
    X(ActivityRegisterCallbacks)                                                                   \
    X(ActivityRegisterTimestampCallback)                                                           \
    X(EnableCallback)                                                                              \
    X(GetCallbackName)                                                                             \
    X(GetResultString)                                                                             \
    X(SetThreadIdType)                                                                             \
    X(Subscribe)                                                                                   \
    X(Unsubscribe)

#define CUPTI_POINTER(name) __typeof__(cupti##name) *name;
extern SR_HIDDEN struct cupti {
    CUPTI_FUNCTIONS(CUPTI_POINTER)
} cupti;

/** Fills in `cupti`, or leaves a note that says why it cannot. */
bool cuda_load_cupti(void);

/** True for success. Otherwise leaves a note: "CUPTI could not `action`", and the error. */
bool cuda_check(CUptiResult result, const char *action);

#endif
