/**
 * Memory straight from the kernel, for code that may run in a signal handler and so cannot malloc.
 */
#ifndef SR_BASE_PAGES_H
#define SR_BASE_PAGES_H

#include <stdbool.h>
#include <stddef.h>

#if defined(__x86_64__)
#define SR_LARGEST_PAGE 4096
#else
#define SR_LARGEST_PAGE 65536
#endif

/** Zeroed memory that costs nothing until it is touched, or NULL. */
void *sr_pages_map(size_t size);

/** Accepts NULL. */
void sr_pages_unmap(void *pages, size_t size);

/** A buffer that grows. A zeroed one is empty. */
typedef struct sr_page_buffer {
    void *data;
    size_t capacity;
} sr_page_buffer;

/** Grows it to at least `size` bytes, keeping its contents. */
bool sr_page_buffer_fit(sr_page_buffer *buffer, size_t size);

void sr_page_buffer_release(sr_page_buffer *buffer);

#endif
