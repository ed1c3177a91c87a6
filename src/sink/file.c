#include "sink/file.h"

#include "format/frame.h"

#include <errno.h>
#include <unistd.h>

int sr_file_sink_open(sr_file_sink *sink, const char *folder, uint64_t identity)
{
    sink->size = 0;
    return sr_held_file_create(&sink->segment, folder, identity, "-0" SR_SEGMENT_SUFFIX);
}

int sr_file_sink_write(sr_file_sink *sink, sr_text frame)
{
    int code = sr_held_file_prepare(&sink->segment, sink->size + frame.size);
    if (code)
        return code;
    for (size_t done = 0; done < frame.size;) {
        ssize_t written = pwrite(sink->segment.fd, frame.data + done, frame.size - done,
                                 (off_t)(sink->size + done));
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno != EINTR) {
            code = errno;
            return ftruncate(sink->segment.fd, (off_t)sink->size) == 0 ? code : errno;
        }
    }
    sink->size += frame.size;
    return 0;
}
