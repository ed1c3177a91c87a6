/** What any input must keep within. They are far above real traces; docs/limits.md lists them. */
#ifndef SR_BASE_LIMITS_H
#define SR_BASE_LIMITS_H

enum {
    SR_MAX_EVENT_MIB = 64,  /* a JSON event, a protobuf packet, a CSV row */
    SR_MAX_STRING_MIB = 16, /* a name, a key or a value */
    SR_MAX_NESTING = 1024,
    SR_DATABASE_BASE_SECONDS = 3, /* of CPU time to read a database, and one more for each MiB */
    SR_MAX_COLUMNS = 1 << 20,     /* of a CSV row */
};

#endif
