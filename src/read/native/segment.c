#include "read/native/parts.h"

#include "base/error.h"

sreel_status sr_fail_newer(sreel_error *error, const char *path, unsigned version)
{
    return sr_fail(error, SREEL_ERR_FORMAT,
                   "%.380s is in format version %u, and this spanreel reads up to %d: upgrade it",
                   path, version, SR_FORMAT_VERSION);
}

/** Reads rather than maps: a mapped file that its writer cuts back would be a SIGBUS. */
static sr_text read_whole(sr_parts *parts, sr_builder *builder, sr_input *input)
{
    sr_bytes bytes = {0};
    bool is_whole = sr_input_read_all(input, &bytes, builder->max_bytes - builder->bytes);
    char *fitted = is_whole ? realloc(bytes.items, bytes.count + 1) : NULL;
    bytes.items = fitted ? fitted : bytes.items;
    if (sr_builder_charge(builder, bytes.count) &&
        sr_builder_check(builder, is_whole && SR_PUSH(&parts->contents, bytes.items)))
        return (sr_text){bytes.items, bytes.count};
    free(bytes.items);
    return SR_TEXT("");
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

sreel_status sr_parts_add_segment(sr_parts *parts, sr_builder *builder, sr_input *input,
                                  sreel_error *error)
{
    const char *path = input->path;
    sr_text bytes = read_whole(parts, builder, input);
    parts->expansion.file_bytes += input->file_offset;
    uint64_t identity = 0;
    for (size_t at = 0, next; at < bytes.size; at = next) {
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
    return SREEL_OK;
}
