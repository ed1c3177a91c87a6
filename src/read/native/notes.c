#include "read/native/notes.h"

#include "read/native/decoder.h"

#include <sys/stat.h>
#include <unistd.h>

/** Steps from header to header. Returns where the last whole frame's bytes start, or 0. */
static off_t find_last_frame(int fd, sr_frame_header *last)
{
    struct stat file;
    off_t found = 0;
    char bytes[sizeof *last];
    sr_frame_header header;
    if (fstat(fd, &file) != 0)
        return 0;
    for (off_t at = 0; pread(fd, bytes, sizeof bytes, at) == sizeof bytes;
         at += header.stored_size) {
        at += (off_t)sizeof bytes;
        if (sr_frame_read_header((sr_text){bytes, sizeof bytes}, &header) != SR_HEADER_GOOD ||
            header.stored_size > file.st_size - at)
            break;
        *last = header;
        found = at;
    }
    return found;
}

static void visit_problems(sr_words records, sr_note_visitor *visit, void *context)
{
    const uint64_t *end = records.data + records.count;
    for (const uint64_t *at = records.data; at < end && sr_checked_words(at, end);
         at += sr_record_words(*at)) {
        sr_compound parts;
        if (sr_head_kind(*at) == SR_PROBLEM && sr_get_compound(at, sizeof(sr_problem_body), &parts))
            visit(parts.first, parts.second, ((const sr_problem_body *)parts.fields)->count,
                  context);
    }
}

void sr_read_notes(int fd, sr_note_visitor *visit, void *context)
{
    sr_frame_header header;
    off_t at = find_last_frame(fd, &header);
    char *stored = at ? malloc(header.stored_size + 1) : NULL;
    sr_frame_decoder frames = {0};
    sr_words records;
    sr_words events;
    if (stored && pread(fd, stored, header.stored_size, at) == header.stored_size &&
        sr_frame_decode(&frames, &header, stored, &records, &events) == SR_DECODED)
        visit_problems(records, visit, context);
    sr_frame_decoder_release(&frames);
    free(stored);
}
