#include "sink/file.h"

#include "format/frame.h"
#include "sink/retention.h"

static int begin_segment(sr_file_sink *sink)
{
    char suffix[32] = "-";
    memcpy(sr_put_decimal(suffix + 1, sink->number), SR_SEGMENT_SUFFIX, sizeof SR_SEGMENT_SUFFIX);
    sr_held_file_close(&sink->segment);
    /* First, so that the bound holds at every moment, and a disk that it has filled has room. */
    if (sink->rotation.max_files)
        sr_keep_newest_files(sink->folder, sink->rotation.max_files - 1);
    int code = sr_make_folder(sink->folder);
    if (!code)
        code = sr_held_file_create(&sink->segment, sink->folder, sink->identity, suffix);
    sink->number += !code;
    sink->size = 0;
    return code;
}

int sr_file_sink_open(sr_file_sink *sink, const char *folder, uint64_t identity,
                      sr_rotation rotation)
{
    *stpncpy(sink->folder, folder, sizeof sink->folder - 1) = '\0';
    sink->identity = identity;
    sink->number = 0;
    sink->rotation = rotation;
    return begin_segment(sink);
}

int sr_file_sink_write(sr_file_sink *sink, sr_text frame)
{
    uint64_t limit = sink->rotation.max_size;
    bool is_full = limit && sink->size > 0 && sink->size + frame.size > limit;
    int code = is_full || sr_held_file_is_gone(&sink->segment) ? begin_segment(sink) : 0;
    return code ? code : sr_held_file_append(&sink->segment, &sink->size, frame);
}
