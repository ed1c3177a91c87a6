/** The file back end: appends frames to the process's segment. Calls return 0 or an errno. */
#ifndef SR_SINK_FILE_H
#define SR_SINK_FILE_H

#include "base/text.h"
#include "sink/held_file.h"

typedef struct sr_file_sink {
    sr_held_file segment;
    uint64_t size;
} sr_file_sink;

int sr_file_sink_open(sr_file_sink *sink, const char *folder, uint64_t identity);

/** Writes the whole frame or none of it. */
int sr_file_sink_write(sr_file_sink *sink, sr_text frame);

#endif
