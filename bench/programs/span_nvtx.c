/* Pushes and pops through NVTX, in the domain $BENCH_DOMAIN if that is set. */
#include "harness.h"
#include "session.h"

#include <nvtx3/nvToolsExt.h>

static sreel_session *session;
static nvtxDomainHandle_t domain;

void contender_start(const char *output)
{
    const char *name = getenv("BENCH_DOMAIN");
    session = start_session(output);
    nvtxInitialize(NULL);
    domain = name ? nvtxDomainCreateA(name) : NULL;
}

static void record_in_domain(uint64_t count)
{
    nvtxEventAttributes_t event = {NVTX_VERSION, sizeof event,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message.ascii = "decoder.layers.11.attention"};
    for (uint64_t i = 0; i < count; i++) {
        nvtxDomainRangePushEx(domain, &event);
        span_body();
        nvtxDomainRangePop(domain);
    }
}

void contender_record(uint64_t count)
{
    if (domain) {
        record_in_domain(count);
        return;
    }
    for (uint64_t i = 0; i < count; i++) {
        nvtxRangePushA("decoder.layers.11.attention");
        span_body();
        nvtxRangePop();
    }
}

void contender_drain(void)
{
    finish_session(session);
}
