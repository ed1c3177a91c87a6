#include "cases.h"

#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>

int pop_in_library(const char *domain);

#define EVENT(...)                                                                                 \
    (&(nvtxEventAttributes_t){NVTX_VERSION, sizeof(nvtxEventAttributes_t), __VA_ARGS__})
#define SAYING(text) .messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = (text)
#define WITH(type, member, value) .payloadType = NVTX_PAYLOAD_TYPE_##type, .payload.member = (value)

static void on_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0 && pthread_join(thread, NULL) == 0);
}

static void *end_range(void *id)
{
    nvtxRangeEnd(*(nvtxRangeId_t *)id);
    return NULL;
}

static void spellings(void)
{
    nvtxInitialize(NULL);
    errno = EDOM;
    nvtxStringHandle_t narrow = nvtxDomainRegisterStringA(NULL, "registered");
    nvtxStringHandle_t wide = nvtxDomainRegisterStringW(NULL, L"registered \u00e9");
    CHECK(nvtxRangePushA("push") == 0);
    CHECK(nvtxRangePushW(L"wide \u00e9\u4e2d\U0001F600") == 1);
    CHECK(nvtxRangePushEx(EVENT(.messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                .message.registered = narrow)) == 2);
    CHECK(nvtxDomainRangePushEx(NULL, EVENT(.messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                            .message.registered = wide)) == 3);
    CHECK(nvtxRangePushA(NULL) == 4);
    nvtxMarkA("mark");
    nvtxMarkW(L"wide mark");
    nvtxMarkEx(NULL);
    for (int depth = 4; depth >= 0; depth--)
        CHECK(nvtxRangePop() == depth);
    nvtxRangeId_t ids[] = {nvtxRangeStartA("start"), nvtxRangeStartW(L"wide start"),
                           nvtxRangeStartEx(EVENT(SAYING("start")))};
    nvtxRangeEnd(ids[0]);
    nvtxRangeEnd(ids[2]);
    CHECK(errno == EDOM);
    on_thread(end_range, &ids[1]);
}

static void reused_buffer(void)
{
    char buffer[300];
    for (int i = 0; i < 6; i++) {
        snprintf(buffer, sizeof buffer, "%0*d", i < 4 ? 1 : 200, i % 2);
        nvtxRangePushA(buffer);
        memset(buffer, 'x', sizeof buffer);
        nvtxRangePop();
    }
}

/** Each range is popped before the next one that was pushed. */
static void crossing_domains(void)
{
    nvtxDomainHandle_t first = nvtxDomainCreateA("first");
    nvtxDomainHandle_t second = nvtxDomainCreateW(L"second");
    CHECK(nvtxDomainRangePushEx(first, EVENT(SAYING("a"))) == 0);
    CHECK(nvtxRangePushA("b") == 0);
    CHECK(nvtxDomainRangePushEx(second, EVENT(SAYING("c"))) == 0);
    CHECK(pop_in_library("first") == 0);
    CHECK(nvtxDomainRangePushEx(first, EVENT(SAYING("d"))) == 0);
    CHECK(nvtxRangePop() == 0);
    CHECK(nvtxDomainRangePop(second) == 0);
    CHECK(nvtxDomainRangePop(first) == 0);
    nvtxDomainDestroy(first);
}

static void payloads(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxNameCategoryA(1, "io");
    nvtxDomainNameCategoryW(domain, 1, L"math");
    const nvtxEventAttributes_t *events[] = {
        EVENT(SAYING("u64"), WITH(UNSIGNED_INT64, ullValue, UINT64_C(1) << 40), .category = 1),
        EVENT(SAYING("i64"), WITH(INT64, llValue, -5), .category = 2),
        EVENT(SAYING("u32"), WITH(UNSIGNED_INT32, uiValue, UINT32_MAX)),
        EVENT(SAYING("i32"), WITH(INT32, iValue, -7)),
        EVENT(SAYING("f64"), WITH(DOUBLE, dValue, 0.25)),
        EVENT(SAYING("f32"), WITH(FLOAT, fValue, 1.5F)),
    };
    for (size_t i = 0; i < sizeof events / sizeof *events; i++) {
        nvtxRangePushEx(events[i]);
        nvtxRangePop();
    }
    nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, EVENT(SAYING("in"), .category = 1)));
}

static void structured(void)
{
    struct transfer {
        int8_t peer;
        double seconds;
        char link[3];
        uint16_t hidden;
        const char *title;
        int32_t list[2];
        size_t bytes;
    } transfer = {-3, 0.5, {'p', 'c', 'i'}, 9, "send", {1, 2}, 4096};
    const nvtxPayloadSchemaEntry_t entries[] = {
        {0, NVTX_PAYLOAD_ENTRY_TYPE_INT8, .name = "peer"},
        {0, NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE, .name = "seconds"},
        {0, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, "link", .arrayOrUnionDetail = 3},
        {NVTX_PAYLOAD_ENTRY_FLAG_HIDE, NVTX_PAYLOAD_ENTRY_TYPE_UINT16, .name = "hidden"},
        {NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, .name = NULL},
        {NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_FIXED_SIZE, NVTX_PAYLOAD_ENTRY_TYPE_INT32, "list",
         .arrayOrUnionDetail = 2},
        {0, NVTX_PAYLOAD_ENTRY_TYPE_SIZE, "bytes", .offset = offsetof(struct transfer, bytes)},
    };
    nvtxPayloadSchemaAttr_t schema = {
        NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
            NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_STATIC_SIZE,
        .type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC, .entries = entries,
        .numEntries = sizeof entries / sizeof *entries, .payloadStaticSize = sizeof transfer};
    nvtxPayloadData_t data[] = {
        {nvtxPayloadSchemaRegister(NULL, &schema), sizeof transfer, &transfer}};
    CHECK(nvtxDomainIsEnabled(NULL));
    CHECK(nvtxRangePushPayload(NULL, data, 1) == 0);
    CHECK(nvtxRangePop() == 0);

    data[0].size = 1;
    nvtxRangePushEx(
        EVENT(SAYING("cut short"), WITH(EXT, ullValue, (uintptr_t)data), .reserved0 = 1));
    nvtxRangePopPayload(NULL, NULL, 0);

    struct {
        int64_t first;
        struct transfer inner;
    } outer = {0, transfer};
    schema.entries = &(nvtxPayloadSchemaEntry_t){0, data[0].schemaId, "inner", .offset = 8};
    schema.numEntries = 1;
    outer.inner.title = "nested";
    data[0] = (nvtxPayloadData_t){nvtxPayloadSchemaRegister(NULL, &schema), sizeof outer, &outer};
    nvtxRangeEndPayload(NULL, nvtxRangeStartPayload(NULL, data, 1), NULL, 0);
}

static void *name_both(void *main_tid)
{
    nvtxNameOsThreadW((uint32_t)gettid(), L"helper");
    nvtxNameOsThreadA(*(uint32_t *)main_tid, "leader");
    nvtxMarkA("named");
    return NULL;
}

static void thread_names(void)
{
    nvtxMarkA("unnamed");
    on_thread(name_both, &(uint32_t){(uint32_t)gettid()});
    nvtxMarkA("named");
}

static void *push_and_pop(void *unused)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("shared");
    nvtxStringHandle_t inner = nvtxDomainRegisterStringA(domain, "inner");
    for (int i = 0; i < 20000; i++) {
        CHECK(nvtxRangePushA("outer") == 0);
        CHECK(nvtxDomainRangePushEx(domain, EVENT(.messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                                  .message.registered = inner)) == 0);
        nvtxDomainRangePop(domain);
        nvtxRangePop();
    }
    return unused;
}

static void threads(void)
{
    pthread_t others[3];
    nvtxInitialize(NULL);
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&others[i], NULL, push_and_pop, NULL) == 0);
    for (int i = 0; i < 3; i++)
        CHECK(pthread_join(others[i], NULL) == 0);
}

static void unbalanced(void)
{
    CHECK(nvtxRangePop() < 0);
    nvtxRangeEnd(0);
    nvtxRangePushA("never popped");
    nvtxRangePushA("popped");
    nvtxRangePop();
    raise(SIGKILL);
}

static void very_deep(void)
{
    for (int i = 0; i < 16384 + 10; i++)
        nvtxRangePushA(i < 10 ? "outermost" : "deep");
    while (nvtxRangePop() > 0)
        continue;
}

static void forks(void)
{
    nvtxRangePushA("parent");
    nvtxRangeId_t started = nvtxRangeStartA("parent");
    bool is_child = fork() == 0;
    nvtxRangeEnd(started);
    nvtxRangeEnd(nvtxRangeStartA("both"));
    nvtxRangePushA("both");
    nvtxRangePop();
    CHECK(nvtxRangePop() == 0);
    if (is_child)
        _exit(0);
    int status;
    CHECK(wait(&status) > 0 && status == 0);
}

static void training(void)
{
    nvtxRangePushA("epoch");
    for (int step = 0; step < 5; step++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", step);
        nvtxRangeId_t batch = nvtxRangeStartA("batch");
        nvtxRangePushA(name);
        nvtxRangeId_t copy = nvtxRangeStartA("copy");
        nvtxRangePushA("forward");
        nvtxRangePop();
        nvtxRangePop();
        nvtxRangeEnd(copy);
        nvtxRangeEnd(batch);
    }
    nvtxRangePop();
}

int main(int argc, char **argv)
{
    static const named_case cases[] = {
        {"spellings", spellings},
        {"reused_buffer", reused_buffer},
        {"crossing_domains", crossing_domains},
        {"payloads", payloads},
        {"structured", structured},
        {"thread_names", thread_names},
        {"threads", threads},
        {"unbalanced", unbalanced},
        {"very_deep", very_deep},
        {"forks", forks},
        {"training", training},
        {0},
    };
    return run_case(cases, argv[argc > 1]);
}
