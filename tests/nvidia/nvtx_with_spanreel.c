/** Crosses a span with a range, and prints what a subscriber hears; or, with `mix`, uses both. */
#include <nvtx3/nvToolsExt.h>
#include <spanreel/apitrace.h>
#include <spanreel/spanreel.h>

#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

static void mix_every_kind(void)
{
    nvtxNameCategoryA(1, "named");
    SREEL_SCOPE("span");
    SREEL_INSTANT("instant");
    SREEL_ASYNC_BEGIN("async", 1);
    nvtxRangePushA("range");
    nvtxRangeId_t id = nvtxRangeStartA("start");
    nvtxMarkEx(&(nvtxEventAttributes_t){NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE, .category = 1,
                                        .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                        .message.ascii = "mark"});
    nvtxRangeEnd(id);
    nvtxRangePop();
    SREEL_ASYNC_END("async", 1);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "mix") == 0) {
        mix_every_kind();
        return 0;
    }
    sreel_api_subscriber *subscriber;
    if (sreel_api_subscribe("nvtx", print, NULL, &subscriber, NULL) != SREEL_OK)
        return 1;
    SREEL_BEGIN("span");
    nvtxRangePushA("range");
    usleep(10); /* ftrace counts in microseconds */
    SREEL_END();
    nvtxMarkA("mark");
    nvtxRangePop();
    return sreel_api_unsubscribe(subscriber, NULL) != SREEL_OK;
}
