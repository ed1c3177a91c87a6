#include "read/native/parts.h"

#include "base/error.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

sreel_status sr_fail_newer(sreel_error *error, const char *path, unsigned version)
{
    return sr_fail(error, SREEL_ERR_FORMAT,
                   "%.380s is in format version %u, and this spanreel reads up to %d: upgrade it",
                   path, version, SR_FORMAT_VERSION);
}

/** Reads rather than maps: a mapped file that its writer cuts back would be a SIGBUS. */
static sreel_status read_whole(sr_parts *parts, const char *path, int fd, sr_text *bytes,
                               sreel_error *error)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return sr_fail_io(error, "read", path, errno);
    char *data = malloc((size_t)status.st_size + 1);
    if (!data || !SR_PUSH(&parts->contents, data)) {
        free(data);
        return sr_fail_memory(error);
    }
    off_t size = 0;
    for (ssize_t got; (got = pread(fd, data + size, (size_t)(status.st_size - size), size));
         size += got)
        if (got < 0)
            return sr_fail_io(error, "read", path, errno);
    *bytes = (sr_text){data, (size_t)size};
    return SREEL_OK;
}

/** Where the next good header is, from `from` on, or the size of `bytes`. */
static size_t find_frame(sr_text bytes, size_t from)
{
    sr_frame_header header;
    for (const char *found; from < bytes.size; from++) {
        found = memmem(bytes.data + from, bytes.size - from, SR_FRAME_MAGIC, sizeof header.magic);
        if (!found)
            break;
        from = (size_t)(found - bytes.data);
        if (sr_frame_read_header((sr_text){found, bytes.size - from}, &header) == SR_HEADER_GOOD)
            return from;
    }
    return bytes.size;
}

sreel_status sr_parts_add_segment(sr_parts *parts, sr_builder *builder, const char *path, int fd,
                                  sreel_error *error)
{
    sr_text bytes = {0};
    sreel_status status = read_whole(parts, path, fd, &bytes, error);
    uint64_t identity = 0;
    for (size_t at = 0, next; status == SREEL_OK && at < bytes.size; at = next) {
        sr_frame_header header;
        sr_header_check check =
            sr_frame_read_header((sr_text){bytes.data + at, bytes.size - at}, &header);
        if (check == SR_HEADER_NEWER)
            return sr_fail_newer(error, path, header.version);
        /* Searching, not trusting the size, also finds the frames after bytes that went missing. */
        next = find_frame(bytes, at + 1);
        size_t end = check == SR_HEADER_GOOD ? at + sizeof header + header.stored_size : at;
        if (check == SR_HEADER_GOOD)
            identity = header.identity;
        if (check == SR_HEADER_CUT || (end > next && next == bytes.size)) {
            sr_builder_check(builder, SR_PUSH(&parts->cuts, (sr_cut){path, at, identity}));
            continue;
        }
        if (end > at && end <= next) {
            sr_part part = {header, path, at, bytes.data + at + sizeof header, NULL};
            sr_builder_check(builder, SR_PUSH(&parts->parts, part));
        }
        if (end < next && end > at)
            next = end;
        else if (end != next)
            sr_builder_problem(builder, "damaged", 1, 0,
                               "%s is damaged at byte %zu; %zu bytes were skipped", path, at,
                               next - at);
    }
    return status;
}
