/** Crosses a span with a range, and prints what a subscriber hears. */
#include <nvtx3/nvToolsExt.h>
#include <spanreel/apitrace.h>
#include <spanreel/spanreel.h>

#include <stdio.h>

static void print(const sreel_api_record *record, sreel_api_phase phase,
                  uint64_t *slot, /* NOLINT(readability-non-const-parameter) */
                  void *user_data)
{
    (void)slot;
    (void)user_data;
    if (phase == SREEL_API_EXIT)
        printf("%s(%s) = %d\n", record->name, record->arg_count ? record->args[0].value.string : "",
               (int)record->result);
}

int main(void)
{
    sreel_api_subscriber *subscriber;
    if (sreel_api_subscribe("nvtx", print, NULL, &subscriber, NULL) != SREEL_OK)
        return 1;
    SREEL_BEGIN("span");
    nvtxRangePushA("range");
    SREEL_END();
    nvtxMarkA("mark");
    nvtxRangePop();
    return sreel_api_unsubscribe(subscriber, NULL) != SREEL_OK;
}
