/** What a reader is. A new format is one file, or one folder, and one row in load.c. */
#ifndef SR_READ_READER_H
#define SR_READ_READER_H

#include "model/builder.h"

/** How sure a reader is of a file. The surest gets it. */
typedef enum sr_score {
    SR_NOT_MINE,
    SR_MINE_BY_NAME, /* for a file whose start is damaged or missing */
    SR_MINE_BY_CONTENT,
} sr_score;

typedef struct sr_paths {
    char **items;
    size_t count;
} sr_paths;

typedef struct sr_reader {
    sr_score (*probe)(const char *path, sr_text head);
    /** Gets all of its files at once, since one recording may be many. */
    sreel_status (*read)(sr_builder *builder, sr_paths paths, sreel_error *error);
} sr_reader;

extern const sr_reader sr_native_reader;

/** Reads files, and folders of files, into one trace. */
sreel_status sr_load(const char *const *paths, size_t path_count, sreel_trace **trace,
                     sreel_error *error);

#endif
