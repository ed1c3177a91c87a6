/** The input is an NVTX filter. */
#include "fuzz.h"

#include <spanreel/ranges.h>

#define RANGE(name, start, duration, domain)                                                       \
    "{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"name\":\"" name "\",\"ts\":" #start ",\"dur\":" #duration \
    ",\"args\":{\"sreel.domain\":\"" domain "\"}},"

static const char nested[] =
    "[" RANGE("A", 0, 90, "") RANGE("B", 10, 70, "") RANGE("A", 20, 50, "D")
        RANGE("C", 30, 30, "") "{\"ph\":\"b\",\"pid\":1,\"id\":1,\"name\":\"B\",\"ts\":5},"
                               "{\"ph\":\"e\",\"pid\":1,\"id\":1,\"name\":\"B\",\"ts\":50}]";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static sreel_ranges *ranges;
    if (!ranges) {
        enter_empty_folder();
        write_file("trace.json", nested, strlen(nested));
        REQUIRE(sreel_ranges_create(load("trace.json"), &ranges, NULL) == SREEL_OK);
    }
    char *text = strndup((const char *)data, size);
    const char *filters[] = {text, NULL};
    bool included[8];
    bool not_excluded[8];
    size_t count = sreel_num_actions(ranges, 0);
    REQUIRE(count > 0 && count <= SR_COUNTOF(included));
    sreel_error error = {0};
    if (sreel_actions_by_nvtx(ranges, 0, filters, NULL, included, &error) == SREEL_OK) {
        REQUIRE(sreel_actions_by_nvtx(ranges, 0, NULL, filters, not_excluded, NULL) == SREEL_OK);
        for (size_t i = 0; i < count; i++)
            REQUIRE(included[i] != not_excluded[i]);
    } else {
        REQUIRE(error.message[0]);
    }
    free(text);
    return 0;
}
