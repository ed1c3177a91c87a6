#include "collect/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_WINDOW_LOG = 23 };

bool sr_shelf_init(sr_shelf *shelf, const char *folder, uint64_t most_bytes)
{
    shelf->folder = folder;
    shelf->most_bytes = most_bytes;
    shelf->zstd = ZSTD_createDCtx();
    return shelf->zstd && !ZSTD_isError(ZSTD_DCtx_setParameter(shelf->zstd, ZSTD_d_windowLogMax,
                                                               LARGEST_WINDOW_LOG));
}

static sr_denial fail(sr_shelf *shelf, int code)
{
    shelf->failure = code;
    return code == ENOSPC || code == EDQUOT ? SR_DENIED_DISK_FULL : SR_DENIED_CANNOT_WRITE;
}

/** A sender's only say in the path is a number. */
static void make_path(const sr_store *store, const sr_shelf *shelf, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%016" PRIx64 SR_COLLECTED_SUFFIX, shelf->folder, store->identity);
}

static sr_denial open_file(sr_store *store, sr_shelf *shelf, int flags)
{
    char path[PATH_MAX];
    make_path(store, shelf, path);
    store->kept = store->size = 0;
    store->fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, 0666);
    if (store->fd < 0)
        return errno == ENOENT && !(flags & O_CREAT) ? SR_NOT_DENIED : fail(shelf, errno);
    /* Another collector may share the folder. */
    if (flock(store->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(store->fd);
        return SR_DENIED_BUSY;
    }
    store->is_open = true;
    return SR_NOT_DENIED;
}

/** Whether the bytes from `at` on unpack to the size in the header, with the right checksums. */
static bool is_sound(const sr_store *store, sr_shelf *shelf, const sr_frame_header *header,
                     uint64_t at)
{
    uint64_t plain_left =
        ((uint64_t)header->context_words + header->event_words) * sizeof(uint64_t);
    size_t wanted = 1; /* by zstd, which wants 0 at the end of one of its frames */
    ZSTD_DCtx_reset(shelf->zstd, ZSTD_reset_session_only);
    for (uint64_t end = at + header->stored_size; at < end;) {
        ZSTD_inBuffer in = {shelf->stored, SR_MIN(end - at, sizeof shelf->stored), 0};
        if (pread(store->fd, shelf->stored, in.size, (off_t)at) != (ssize_t)in.size)
            return false;
        at += in.size;
        /* zstd holds back a frame's last byte until it has given out all the rest. */
        while (in.pos < in.size) {
            ZSTD_outBuffer out = {shelf->plain, sizeof shelf->plain, 0};
            wanted = ZSTD_decompressStream(shelf->zstd, &out, &in);
            if (ZSTD_isError(wanted) || out.pos > plain_left)
                return false;
            plain_left -= out.pos;
        }
    }
    return wanted == 0 && plain_left == 0;
}

/** Keeps the file up to the end of the frame whose header ends at `at`. */
static bool keep_if_sound(sr_store *store, sr_shelf *shelf, const sr_frame_header *header,
                          uint64_t at)
{
    if (!is_sound(store, shelf, header, at))
        return false;
    store->kept = at + header->stored_size;
    store->next_number = header->number + 1;
    store->is_complete = header->flags & SR_FRAME_IS_LAST;
    return true;
}

/** Searches from the end, so that resuming costs the same however long the segment is. */
static int keep_up_to_last_frame(sr_store *store, sr_shelf *shelf, uint64_t file_size)
{
    sr_frame_header header;
    for (uint64_t end = file_size, start; end > 0; end = start) {
        start = end - SR_MIN(end, sizeof shelf->searched - sizeof header);
        ssize_t got = pread(store->fd, shelf->searched, sizeof shelf->searched, (off_t)start);
        if (got < 0)
            return errno;
        for (size_t i = SR_MIN(end - start, (size_t)got); i-- > 0;)
            if (sr_frame_read_header((sr_text){shelf->searched + i, (size_t)got - i}, &header) ==
                    SR_HEADER_GOOD &&
                header.identity == store->identity && !(header.flags & SR_FRAME_IS_COLLECTORS) &&
                keep_if_sound(store, shelf, &header, start + i + sizeof header))
                return 0;
    }
    return 0;
}

sr_denial sr_store_resume(sr_store *store, sr_shelf *shelf, uint64_t identity)
{
    store->identity = identity;
    sr_denial denial = open_file(store, shelf, 0);
    if (!store->is_open)
        return denial;
    off_t size = lseek(store->fd, 0, SEEK_END);
    int code = size < 0 ? errno : keep_up_to_last_frame(store, shelf, (uint64_t)size);
    if (!code && ftruncate(store->fd, (off_t)store->kept) != 0)
        code = errno;
    store->size = store->kept;
    if (!code)
        return SR_NOT_DENIED;
    close(store->fd); /* as it is: what could not be read may be sound */
    store->is_open = false;
    return fail(shelf, code);
}

static bool is_removed(const sr_store *store)
{
    struct stat status;
    return fstat(store->fd, &status) == 0 && status.st_nlink == 0;
}

sr_denial sr_store_prepare(sr_store *store, sr_shelf *shelf, uint64_t size)
{
    if (store->is_open && is_removed(store))
        sr_store_close(store, shelf);
    if ((store->is_open ? store->size : 0) + size > shelf->most_bytes)
        return SR_DENIED_LIMIT;
    if (store->is_open)
        return SR_NOT_DENIED;
    mkdir(shelf->folder, 0777); /* it too may have been removed */
    return open_file(store, shelf, O_CREAT | O_EXCL);
}

sr_denial sr_store_append(sr_store *store, sr_shelf *shelf, sr_text bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t size = pwrite(store->fd, bytes.data + done, bytes.size - done, (off_t)store->size);
        if (size < 0)
            return fail(shelf, errno);
        done += (size_t)size;
        store->size += (size_t)size;
    }
    return SR_NOT_DENIED;
}

sr_denial sr_store_keep(sr_store *store, sr_shelf *shelf, const sr_frame_header *header)
{
    return keep_if_sound(store, shelf, header, store->size - header->stored_size)
               ? SR_NOT_DENIED
               : SR_DENIED_GARBAGE;
}

void sr_store_close(sr_store *store, const sr_shelf *shelf)
{
    if (!store->is_open)
        return;
    char path[PATH_MAX];
    make_path(store, shelf, path);
    if (ftruncate(store->fd, (off_t)store->kept) == 0 && store->kept == 0 && !is_removed(store))
        unlink(path);
    close(store->fd);
    store->is_open = false;
}
