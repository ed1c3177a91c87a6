/** The names of the files in a recording's folder. */
#ifndef SR_FORMAT_NAMES_H
#define SR_FORMAT_NAMES_H

#include "base/text.h"

#define SR_SEGMENT_SUFFIX ".segment"
#define SR_COLLECTED_SUFFIX "-collected" SR_SEGMENT_SUFFIX
#define SR_LIVE_SUFFIX ".live"
#define SR_PART_SUFFIX ".part"         /* a snapshot that is being written */
#define SR_SNAPSHOT_PREFIX "snapshot-" /* and the Unix time in milliseconds */
#define SR_SNAPSHOT_SUFFIX ".sreel"

enum { SR_IDENTITY_DIGITS = 16 };

static inline bool sr_starts_with_identity(const char *name)
{
    return strspn(name, "0123456789abcdef") == SR_IDENTITY_DIGITS;
}

static inline bool sr_is_live_name(const char *name)
{
    return sr_text_ends_with(sr_text_of(name), SR_TEXT(SR_LIVE_SUFFIX));
}

/** A segment, or a live file. */
static inline bool sr_is_recording_name(const char *name)
{
    return sr_starts_with_identity(name) &&
           (sr_is_live_name(name) ||
            sr_text_ends_with(sr_text_of(name), SR_TEXT(SR_SEGMENT_SUFFIX)));
}

static inline bool sr_is_snapshot_name(const char *name)
{
    return sr_text_starts_with(sr_text_of(name), SR_TEXT(SR_SNAPSHOT_PREFIX)) &&
           sr_text_ends_with(sr_text_of(name), SR_TEXT(SR_SNAPSHOT_SUFFIX));
}

/** A snapshot, whole or in the making. */
static inline bool sr_repeats_recording(const char *name)
{
    return sr_is_snapshot_name(name) ||
           (sr_starts_with_identity(name) &&
            sr_text_ends_with(sr_text_of(name), SR_TEXT(SR_PART_SUFFIX)));
}

#endif
