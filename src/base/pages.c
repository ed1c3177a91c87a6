#include "base/pages.h"

#include "base/macros.h"

#include <string.h>
#include <sys/mman.h>

void *sr_pages_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    /* One touch of a huge page would make two megabytes resident. */
    madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

void sr_pages_unmap(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}

bool sr_page_buffer_fit(sr_page_buffer *buffer, size_t size)
{
    if (buffer->data && size <= buffer->capacity)
        return true;
    size_t capacity = SR_MAX(size * 2, SR_KIB(4));
    void *data = sr_pages_map(capacity);
    if (!data)
        return false;
    if (buffer->data)
        memcpy(data, buffer->data, buffer->capacity);
    sr_page_buffer_release(buffer);
    *buffer = (sr_page_buffer){data, capacity};
    return true;
}

void sr_page_buffer_release(sr_page_buffer *buffer)
{
    sr_pages_unmap(buffer->data, buffer->capacity);
    *buffer = (sr_page_buffer){0};
}
