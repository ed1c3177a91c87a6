/**
 * `--capture-range cudaProfilerApi`: a range of that name, from cudaProfilerStart() to its stop.
 */
#ifndef SR_INJECT_CUDA_PROFILER_API_H
#define SR_INJECT_CUDA_PROFILER_API_H

#include "inject/cuda/library.h"

void sr_cuda_profiler_api_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void *details);

/** Asks for those calls, if that is the capture range. False if it needs no subscriber. */
bool sr_cuda_profiler_api_watch(CUpti_SubscriberHandle subscriber);

#endif
