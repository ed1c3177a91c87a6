/**
 * An NVTX tool, made from NVIDIA's headers, that prints what it hears in the domain "spanreel".
 * With TOOL_PASSES_TO it hands every call on to that second tool.
 */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExtCounters.h>

#include "cases.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);
int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module);

static NvtxFunctionPointer next[NVTX_CBID_CORE2_SIZE];
static nvtxDomainHandle_t ours;
static _Atomic uint64_t last_id = 100;

#define NEXT(name, otherwise, ...)                                                                 \
    (next[NVTX_CBID_CORE2_##name]                                                                  \
         ? ((nvtx##name##_impl_fntype)next[NVTX_CBID_CORE2_##name])(__VA_ARGS__)                   \
         : (otherwise))

/* A real tool is no more careful of errno. */
#define SAY(format, ...)                                                                           \
    (dprintf(STDOUT_FILENO, "nvtx %ld " format "\n", syscall(SYS_gettid), __VA_ARGS__),            \
     errno = EILSEQ)

static const char *message_of(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    CHECK(domain == ours && event->version == NVTX_VERSION);
    CHECK(event->size == NVTX_EVENT_ATTRIB_STRUCT_SIZE);
    CHECK(event->messageType == NVTX_MESSAGE_TYPE_ASCII);
    return event->message.ascii;
}

static nvtxDomainHandle_t create_domain(const char *name)
{
    CHECK(!ours && strcmp(name, "spanreel") == 0);
    return ours = NEXT(DomainCreateA, (nvtxDomainHandle_t)&ours, name);
}

static void mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    if (event->payloadType == NVTX_PAYLOAD_TYPE_INT64)
        SAY("mark %s=%" PRId64, message_of(domain, event), event->payload.llValue);
    else if (event->payloadType == NVTX_PAYLOAD_TYPE_DOUBLE)
        SAY("mark %s=%g", message_of(domain, event), event->payload.dValue);
    else
        SAY("mark %s", message_of(domain, event));
    NEXT(DomainMarkEx, (void)0, domain, event);
}

static nvtxRangeId_t start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    nvtxRangeId_t id = NEXT(DomainRangeStartEx, ++last_id, domain, event);
    SAY("start %s #%" PRIu64, message_of(domain, event), id);
    return id;
}

static void end(nvtxDomainHandle_t domain, nvtxRangeId_t id)
{
    CHECK(domain == ours);
    SAY("end #%" PRIu64, id);
    NEXT(DomainRangeEnd, (void)0, domain, id);
}

static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    SAY("push %s", message_of(domain, event));
    return NEXT(DomainRangePushEx, 0, domain, event);
}

static int pop(nvtxDomainHandle_t domain)
{
    CHECK(domain == ours);
    SAY("%s", "pop");
    return NEXT(DomainRangePop, 0, domain);
}

static void name_thread(uint32_t tid, const char *name)
{
    CHECK(tid == syscall(SYS_gettid));
    SAY("thread %s", name);
}

static void attach_next(NvtxGetExportTableFunc_t get_table)
{
    const char *path = getenv("TOOL_PASSES_TO");
    if (!path)
        return;
    NvtxInitializeInjectionNvtxFunc_t attach;
    *(void **)&attach = dlsym(dlopen(path, RTLD_NOW), "InitializeInjectionNvtx2");
    CHECK(attach && attach(get_table));
}

static NvtxFunctionTable slots_of(NvtxGetExportTableFunc_t get_table, NvtxCallbackModule module,
                                  unsigned least)
{
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable slots;
    unsigned count;
    CHECK(callbacks->struct_size == sizeof *callbacks);
    CHECK(callbacks->GetModuleFunctionTable(module, &slots, &count) && count >= least);
    return slots;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    if (getenv("TOOL_DECLINES"))
        return 0;
    const NvtxExportTableVersionInfo *version = get_table(NVTX_ETID_VERSIONINFO);
    CHECK(version->struct_size == sizeof *version && version->version == NVTX_VERSION);
    version->SetInjectionNvtxVersion(NVTX_VERSION);
    attach_next(get_table);
    slots_of(get_table, NVTX_CB_MODULE_OPENCL, NVTX_CBID_OPENCL_SIZE);
    slots_of(get_table, NVTX_CB_MODULE_SYNC, NVTX_CBID_SYNC_SIZE);
    NvtxFunctionTable core = slots_of(get_table, NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_SIZE);
    NvtxFunctionTable core2 = slots_of(get_table, NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_SIZE);
    for (int i = 1; getenv("TOOL_PASSES_TO") && i < NVTX_CBID_CORE2_SIZE; i++)
        next[i] = *core2[i];
#define FILL(name, function)                                                                       \
    *core2[NVTX_CBID_CORE2_##name] = (NvtxFunctionPointer)(nvtx##name##_impl_fntype){function}
    FILL(DomainCreateA, create_domain);
    FILL(DomainMarkEx, mark);
    FILL(DomainRangeStartEx, start);
    FILL(DomainRangeEnd, end);
    FILL(DomainRangePushEx, push);
    FILL(DomainRangePop, pop);
    *core[NVTX_CBID_CORE_NameOsThreadA] = (NvtxFunctionPointer)name_thread;
    return 1;
}

static uint64_t register_counter(nvtxDomainHandle_t domain, const nvtxCounterAttr_t *counter)
{
    bool is_float = counter->schemaId == NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE;
    CHECK(domain == ours && counter->structSize == sizeof *counter);
    CHECK(is_float || counter->schemaId == NVTX_PAYLOAD_ENTRY_TYPE_INT64);
    CHECK(counter->scopeId == NVTX_SCOPE_CURRENT_SW_PROCESS && !counter->counterId);
    uint64_t id = ++last_id;
    SAY("%s counter %s #%" PRIu64, is_float ? "float" : "int", counter->name, id);
    return id;
}

static void sample_int(nvtxDomainHandle_t domain, uint64_t id, int64_t value)
{
    CHECK(domain == ours);
    SAY("#%" PRIu64 "=%" PRId64, id, value);
}

static void sample_float(nvtxDomainHandle_t domain, uint64_t id, double value)
{
    CHECK(domain == ours);
    SAY("#%" PRIu64 "=%g", id, value);
}

int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module)
{
    CHECK(module->structSize == sizeof *module && module->segmentsCount == 1);
    CHECK(module->moduleId == NVTX_EXT_COUNTERS_MODULEID);
    CHECK(module->compatId == NVTX_EXT_COUNTERS_COMPATID);
    if (!getenv("TOOL_HAS_NO_COUNTERS")) {
        intptr_t *slots = module->segments[0].functionSlots;
        slots[NVTX3EXT_CBID_nvtxCounterRegister] = (intptr_t)register_counter;
        slots[NVTX3EXT_CBID_nvtxCounterSampleInt64] = (intptr_t)sample_int;
        slots[NVTX3EXT_CBID_nvtxCounterSampleFloat64] = (intptr_t)sample_float;
    }
    return 1;
}
