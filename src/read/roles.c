#include "read/roles.h"

#include "base/macros.h"

#include <strings.h>

static bool has(sr_text name, const char *part)
{
    return memmem(name.data, name.size, part, strlen(part)) != NULL;
}

sreel_role sr_kernel_role(sr_text name)
{
    for (size_t i = 0; i + 4 <= name.size; i++)
        if ((name.data[i + 3] | 0x20) == 'l' && (strncasecmp(name.data + i, "nccl", 4) == 0 ||
                                                 strncasecmp(name.data + i, "rccl", 4) == 0))
            return SREEL_ROLE_COMMUNICATION;
    return SREEL_ROLE_KERNEL;
}

sreel_role sr_api_role(sr_text name)
{
    bool moves_memory = has(name, "Memcpy") || has(name, "Memset");
    /* A copy that is not async returns only once the device has done it. */
    if (has(name, "Synchronize") || has(name, "hsa_signal_wait") ||
        has(name, "rocDecGetVideoFrame") || (has(name, "Memcpy") && !has(name, "Async")))
        return SREEL_ROLE_SYNC;
    if (moves_memory || has(name, "Launch") || has(name, "rocDecDecodeFrame"))
        return SREEL_ROLE_LAUNCH;
    return SREEL_ROLE_NONE;
}

sreel_role sr_annotation_role(sr_text name)
{
    if (sr_text_starts_with(name, SR_TEXT("ProfilerStep#")))
        return SREEL_ROLE_STEP;
    if (sr_text_starts_with(name, SR_TEXT("enumerate(DataLoader)")))
        return SREEL_ROLE_WAIT_INPUT;
    /* Gloo communicates on the host. The "nccl:" ranges only queue a kernel. */
    if (sr_text_starts_with(name, SR_TEXT("gloo:")))
        return SREEL_ROLE_COMMUNICATION;
    return SREEL_ROLE_NONE;
}

const char *sr_copy_name(uint64_t kind)
{
    /* A is an array, and P a peer. */
    static const char *const names[] = {
        "Memcpy",      "Memcpy HtoD",     "Memcpy DtoH",     "Memcpy HtoA",     "Memcpy AtoH",
        "Memcpy AtoA", "Memcpy AtoD",     "Memcpy DtoA",     "Memcpy DtoD",     "Memcpy HtoH",
        "Memcpy PtoP", "Memcpy UVM HtoD", "Memcpy UVM DtoH", "Memcpy UVM DtoD",
    };
    return names[kind < SR_COUNTOF(names) ? kind : 0];
}
