#ifndef SR_READ_LOAD_H
#define SR_READ_LOAD_H

#include "model/trace.h"
#include "wire/input.h"

typedef struct sr_load_options {
    bool skips_args;    /* keep only those that roles and links need */
    uint64_t max_bytes; /* of memory for the trace; 0: three quarters of what there is */
    sr_progress_function *progress;
} sr_load_options;

/** Reads files, and folders of files, into one trace. "-" is the standard input. */
sreel_status sr_load(const char *const *paths, size_t path_count, sr_load_options options,
                     sreel_trace **trace, sreel_error *error);

#endif
