/** AMD's annotations. The recording gets the ranges that these calls describe, not the calls. */
#ifndef SR_DOMAINS_ROCTX_H
#define SR_DOMAINS_ROCTX_H

#define SR_ROCTX_OPERATIONS(X)                                                                     \
    X(roctxMarkA, NONE, NULL, )                                                                    \
    X(roctxRangePushA, NONE, NULL, )                                                               \
    X(roctxRangePop, NONE, NULL, )                                                                 \
    X(roctxRangeStartA, NONE, NULL, )                                                              \
    X(roctxRangeStop, NONE, NULL, )                                                                \
    X(roctxProfilerPause, NONE, NULL, )                                                            \
    X(roctxProfilerResume, NONE, NULL, )                                                           \
    X(roctxNameOsThread, NONE, NULL, )

#endif
