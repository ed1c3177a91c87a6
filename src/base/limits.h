/** What any input must keep within. They are far above real traces; docs/limits.md lists them. */
#ifndef SR_BASE_LIMITS_H
#define SR_BASE_LIMITS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    SR_MAX_EVENT_MIB = 64,  /* a JSON event, a protobuf packet, a CSV row */
    SR_MAX_STRING_MIB = 16, /* a name, a key or a value */
    SR_MAX_NESTING = 1024,
    SR_DATABASE_BASE_SECONDS = 3, /* of CPU time to read a database, and one more for each MiB */
    SR_MAX_COLUMNS = 1 << 20,     /* of a CSV row */
};

/** Beyond what one gzip can do, and far beyond any trace whose times differ. */
static inline bool sr_expands_too_far(uint64_t plain_bytes, uint64_t file_bytes)
{
    return plain_bytes > (128 << 20) + 2000 * file_bytes;
}

#define SR_EXPANDS_TOO_FAR "the data expands past the limit of 2,000 times its size"

#endif
