#include "inject/rocdecode/handles.h"

#include <errno.h>
#include <stdlib.h>

/* Entries are used again and never freed, so a list can be walked at any time. */
static sr_handle *_Atomic first[SR_HANDLE_KINDS];

sr_handle *sr_handle_find(sr_handle_kind kind, const void *key)
{
    sr_handle *handle = key ? atomic_load(&first[kind]) : NULL;
    while (handle && atomic_load(&handle->key) != key)
        handle = handle->next;
    return handle;
}

sr_handle *sr_handle_add(sr_handle_kind kind, const void *key)
{
    for (sr_handle *handle = atomic_load(&first[kind]); handle; handle = handle->next)
        if (atomic_compare_exchange_strong(&handle->key, &(const void *){NULL}, key))
            return handle;
    int saved_errno = errno;
    sr_handle *handle = calloc(1, sizeof *handle);
    errno = saved_errno;
    if (handle) {
        atomic_init(&handle->key, key);
        handle->next = atomic_load(&first[kind]);
        while (!atomic_compare_exchange_weak(&first[kind], &handle->next, handle))
            continue;
    }
    return handle;
}

void sr_handle_remove(sr_handle *handle)
{
    if (handle)
        atomic_store(&handle->key, NULL);
}
