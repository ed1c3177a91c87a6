#include "inject/cuda/profiler_api.h"

#include <spanreel/events.h>

#include <cupti_driver_cbid.h>
#include <stdatomic.h>
#include <stdlib.h>

#define RANGE "cudaProfilerApi"

/* The runtime's two functions call the driver's. */
enum {
    START = CUPTI_DRIVER_TRACE_CBID_cuProfilerStart,
    STOP = CUPTI_DRIVER_TRACE_CBID_cuProfilerStop,
};

void sr_cuda_profiler_api_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void *details)
{
    static sreel_site site = {RANGE, "cuda", 0, SREEL_DEFAULT_LEVEL, SREEL_ROLE_PSEUDO, 0};
    static atomic_bool is_started;
    (void)unused;
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API)
        return;
    bool is_exit = ((const CUpti_CallbackData *)details)->callbackSite == CUPTI_API_EXIT;
    if (id == START && is_exit && !atomic_exchange(&is_started, true))
        sreel_async_begin(&site, (uintptr_t)&site, NULL, 0);
    if (id == STOP && !is_exit && atomic_exchange(&is_started, false))
        sreel_async_end(&site, (uintptr_t)&site, NULL, 0);
}

static bool watch(CUpti_SubscriberHandle subscriber, CUpti_CallbackId id)
{
    return sr_cuda_check(
        SR_CUPTI_TRY(EnableCallback, true, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id),
        "watch for cudaProfilerStart() and its stop");
}

bool sr_cuda_profiler_api_watch(CUpti_SubscriberHandle subscriber)
{
    const char *range = secure_getenv("SREEL_CAPTURE_RANGE");
    return range && strcmp(range, RANGE) == 0 && watch(subscriber, START) &&
           watch(subscriber, STOP);
}
