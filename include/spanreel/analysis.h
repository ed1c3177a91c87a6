/** Reading and converting traces. Link with spanreel-analysis; the recorder is not needed. */
#ifndef SPANREEL_ANALYSIS_H
#define SPANREEL_ANALYSIS_H

#include <spanreel/common.h>

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A trace in memory. It never changes, so threads may share it. */
typedef struct sreel_trace sreel_trace;

/**
 * Reads files and folders into one trace, on one clock. Damaged input loads as far as it can.
 * @param[out] trace Free with sreel_trace_free(). NULL on failure.
 */
SREEL_API sreel_status sreel_trace_load(const char *const *paths, size_t path_count,
                                        sreel_trace **trace, sreel_error *error);

/** Writes the format that the suffix of `path` names, as `sreel convert` does. */
SREEL_API sreel_status sreel_trace_save(const sreel_trace *trace, const char *path,
                                        sreel_error *error);

/** Accepts NULL. */
SREEL_API void sreel_trace_free(sreel_trace *trace);

#ifdef __cplusplus
}
#endif

#endif
