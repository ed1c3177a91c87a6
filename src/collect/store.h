/**
 * One sender's segment. A frame is written as its bytes come, so a sender needs no buffer, and is
 * kept only once it has been read back whole. The file is all the state that a restart needs.
 */
#ifndef SR_COLLECT_STORE_H
#define SR_COLLECT_STORE_H

#include "format/link.h"

#include <limits.h>

/** What all stores share. They are used by one thread. */
typedef struct sr_shelf {
    const char *folder;
    uint64_t most_bytes; /* of one segment */
    int failure;         /* the errno behind the last denial, or 0 */
    ZSTD_DCtx *zstd;
    char stored[64 << 10], plain[128 << 10], searched[64 << 10];
} sr_shelf;

/** A zeroed one is closed. Its file is made by its first frame. */
typedef struct sr_store {
    uint64_t identity;
    bool is_open;
    int fd;
    uint64_t kept; /* the file's size, less what is not yet kept */
    uint64_t size;
    uint64_t next_number;
    bool is_complete; /* it has the process's last frame */
} sr_store;

/** False when memory runs out. Free `zstd`. */
bool sr_shelf_init(sr_shelf *shelf, const char *folder, uint64_t most_bytes);

/** Finds out what earlier connections left, and cuts off any part of a frame. */
sr_denial sr_store_resume(sr_store *store, sr_shelf *shelf, uint64_t identity);

/** Makes sure of a file, which `size` more bytes will not take past the limit. */
sr_denial sr_store_prepare(sr_store *store, sr_shelf *shelf, uint64_t size);

sr_denial sr_store_append(sr_store *store, sr_shelf *shelf, sr_text bytes);

/** Keeps all that was appended, if it ends with this frame and the frame is sound. */
sr_denial sr_store_keep(sr_store *store, sr_shelf *shelf, const sr_frame_header *header);

/** Cuts off what is not kept. */
void sr_store_close(sr_store *store, const sr_shelf *shelf);

#endif
