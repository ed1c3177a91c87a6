/**
 * What NVTX 3 passes to a tool. Programs have it compiled in, so it never changes, and building
 * needs no header of NVIDIA's. The tests are compiled against the real ones.
 */
#ifndef SR_FORMAT_NVTX_H
#define SR_FORMAT_NVTX_H

#include <stddef.h>
#include <stdint.h>
#include <wchar.h>

/* A tool makes up the handles of domains and strings. A NULL domain is the default one. */
typedef struct nvtx_domain nvtx_domain;
typedef struct nvtx_string nvtx_string;

enum nvtx_message_type { NVTX_ASCII = 1, NVTX_WIDE, NVTX_REGISTERED };

enum nvtx_payload_type { NVTX_U64 = 1, NVTX_I64, NVTX_DOUBLE, NVTX_U32, NVTX_I32, NVTX_FLOAT };
#define NVTX_STRUCTURED 0xDFBD0009U

enum { NVTX_NO_DEPTH = -1 };

typedef struct nvtx_structured {
    uint64_t schema;
    size_t size;
    const char *bytes;
} nvtx_structured;

typedef struct nvtx_attributes {
    uint16_t version, size;
    uint32_t category;
    uint32_t color_type, color;
    uint32_t payload_type;
    uint32_t structured_count;
    union {
        int64_t i64;
        double f64;
        uint32_t u32;
        int32_t i32;
        float f32;
        const nvtx_structured *structured;
    } payload;
    uint32_t message_type;
    union {
        const char *ascii;
        const wchar_t *wide;
        nvtx_string *registered;
    } message;
} nvtx_attributes;

typedef struct nvtx_schema_entry {
    uint64_t flags, type;
    const char *name, *description;
    uint64_t length;
    uint64_t offset; /* 0, after the first entry: where C would put it */
    const void *semantics, *reserved;
} nvtx_schema_entry;

enum nvtx_entry_flags {
    NVTX_ENTRY_POINTER = 1 << 1,
    NVTX_ENTRY_OFFSET = 3 << 2,
    NVTX_ENTRY_ARRAY = 7 << 4,
    NVTX_ENTRY_FIXED_ARRAY = 1 << 4,
    NVTX_ENTRY_HIDDEN = 1 << 9,
    NVTX_ENTRY_MESSAGE = 1 << 10,
};

typedef struct nvtx_schema_attributes {
    uint64_t given; /* which of the rest are */
    const char *name;
    uint64_t type, flags;
    const nvtx_schema_entry *entries;
    size_t entry_count, size, packing;
    uint64_t id;
} nvtx_schema_attributes;

enum { NVTX_GIVES_ENTRIES = 3 << 4, NVTX_GIVES_PACKING = 1 << 7, NVTX_GIVES_ID = 1 << 8 };
enum { NVTX_STATIC_SCHEMA = 1, NVTX_DYNAMIC_SCHEMA };
#define NVTX_FIRST_TOOLS_SCHEMA (UINT64_C(1) << 32)

typedef struct nvtx_counter_attributes {
    size_t size;
    uint64_t schema;
    const char *name, *description;
    uint64_t scope;
    const void *semantics;
    uint64_t id; /* 0: the tool makes one up */
} nvtx_counter_attributes;

enum { NVTX_TYPE_INT64 = 17, NVTX_TYPE_DOUBLE = 20, NVTX_PROCESS_SCOPE = 21 };

/* How a tool attaches. */

typedef void nvtx_function(void);

enum { NVTX_CALLBACKS_TABLE = 1, NVTX_CORE = 1, NVTX_CORE2 = 5, NVTX_PAYLOAD_EXTENSION = 2 };
enum { NVTX_API_VERSION = 3, NVTX_VERSION_TABLE = 3, NVTX_COUNTERS_EXTENSION = 4 };
enum { NVTX_PAYLOAD_COMPATIBILITY = 0x0104, NVTX_COUNTERS_COMPATIBILITY = 0x0102 };
enum { NVTX_DISABLED_SLOT = 1 }; /* of an extension; 0 is one that is not filled */

typedef struct nvtx_version_table {
    size_t size;
    uint32_t version, reserved;
    void (*set_tools_version)(uint32_t version);
} nvtx_version_table;

typedef struct nvtx_callbacks_table {
    size_t size;
    int (*get_slots)(int module, nvtx_function ****slots, unsigned *count);
} nvtx_callbacks_table;

typedef struct nvtx_extension {
    uint16_t version, size, id, compatibility;
    size_t segment_count;
    struct nvtx_segment {
        size_t id, slot_count;
        intptr_t *slots;
    } * segments;
    const void *get_function, *details;
} nvtx_extension;

#endif
