#include "record/live_file.h"

#include "record/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

static int map_more(sr_live_file *live, size_t size, char **start)
{
    size_t count = atomic_load(&live->mapping_count);
    if (count == SR_MAX_LIVE_MAPPINGS)
        return ENOMEM;
    int code = sr_held_file_prepare(&live->file, live->size + size);
    if (code)
        return code;
    /* Without its blocks reserved, a store to the mapping on a full disk would be a SIGBUS. */
    do
        code = posix_fallocate(live->file.fd, (off_t)live->size, (off_t)size);
    while (code == EINTR);
    if (code)
        return code;
    *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, live->file.fd, (off_t)live->size);
    if (*start == MAP_FAILED)
        return errno;
    live->mappings[count].start = *start;
    live->mappings[count].size = size;
    atomic_store(&live->mapping_count, count + 1);
    live->size += size;
    return 0;
}

static sr_region *make_region(char *start, uint32_t type, size_t size)
{
    sr_region *region = (sr_region *)start;
    region->size = (uint32_t)size;
    region->type = type;
    return region;
}

int sr_live_create(sr_live_file *live, const char *folder, uint64_t identity,
                   sr_clock_pair first_clock)
{
    char *start = NULL;
    pthread_mutex_init(&live->lock, NULL);
    int code = sr_held_file_create(&live->file, folder, identity, SR_LIVE_SUFFIX);
    if (!code)
        code = map_more(live, SR_LIVE_STEP, &start);
    if (code)
        return code;
    sr_live_header *header = live->header = (sr_live_header *)start;
    header->version = SR_FORMAT_VERSION;
    header->identity = identity;
    header->first_clock = first_clock;
    header->checksum = sr_live_checksum(header);
    atomic_store(&header->next_sequence, 1);
    memcpy(header->magic, SR_LIVE_MAGIC, sizeof header->magic);
    live->context =
        make_region(start + SR_LIVE_UNIT, SR_REGION_CONTEXT, SR_LIVE_STEP - SR_LIVE_UNIT);
    return 0;
}

static int grow_locked(sr_live_file *live, size_t size, uint32_t type, size_t region_size,
                       sr_region **first)
{
    char *start = NULL;
    /* A handler that forked before the mapping was listed would leave its child writing to it. */
    sigset_t before;
    sr_block_signals(&before);
    int code = map_more(live, size, &start);
    sr_restore_signals(&before);
    if (code) {
        sr_live_note_failure(live, code);
        return code;
    }
    for (size_t at = 0; at < size; at += region_size)
        make_region(start + at, type, region_size);
    *first = (sr_region *)start;
    return 0;
}

int sr_live_grow(sr_live_file *live, size_t size, uint32_t type, size_t region_size,
                 sr_region **first)
{
    pthread_mutex_lock(&live->lock);
    int code = grow_locked(live, size, type, region_size, first);
    pthread_mutex_unlock(&live->lock);
    return code;
}

void sr_live_add_context(sr_live_file *live, sr_words records)
{
    pthread_mutex_lock(&live->lock);
    if (records.count <= sr_region_capacity(live->context) - atomic_load(&live->context->used) ||
        grow_locked(live, SR_LIVE_STEP, SR_REGION_CONTEXT, SR_LIVE_STEP, &live->context) == 0) {
        uint32_t used = atomic_load(&live->context->used);
        memcpy(live->context->words + used, records.data, records.count * sizeof *records.data);
        atomic_store(&live->context->used, used + (uint32_t)records.count);
    }
    pthread_mutex_unlock(&live->lock);
}

void sr_live_set_clock(sr_live_file *live, sr_clock_pair pair)
{
    live->header->clocks[live->clocks_set++ % 2] =
        (sr_checked_pair){pair, sr_checksum(&pair, sizeof pair)};
}

void sr_live_close(sr_live_file *live, bool remove)
{
    pthread_mutex_lock(&live->lock);
    if (remove)
        sr_held_file_remove(&live->file);
    else
        sr_held_file_close(&live->file);
    for (size_t i = 0; i < atomic_load(&live->mapping_count); i++)
        madvise(live->mappings[i].start, live->mappings[i].size, MADV_DONTNEED);
    pthread_mutex_unlock(&live->lock);
}

void sr_live_unmap(sr_live_file *live)
{
    for (size_t i = 0; i < atomic_load(&live->mapping_count); i++)
        munmap(live->mappings[i].start, live->mappings[i].size);
}

sr_live_header *sr_live_disown(sr_live_file *live)
{
    sr_live_header *header = mremap(live->header, 0, SR_LIVE_STEP, MREMAP_MAYMOVE);
    sr_held_file_close(&live->file);
    for (size_t i = 0; i < atomic_load(&live->mapping_count); i++)
        (void)mmap(live->mappings[i].start, live->mappings[i].size, PROT_READ | PROT_WRITE,
                   MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return header == MAP_FAILED ? NULL : header;
}
