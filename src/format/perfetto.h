/** The field numbers of Perfetto's trace format that we use, from its perfetto_trace.proto. */
#ifndef SR_FORMAT_PERFETTO_H
#define SR_FORMAT_PERFETTO_H

enum {
    PF_TRACE_PACKET = 1
};

enum {
    PF_PACKET_CLOCK_SNAPSHOT = 6,
    PF_PACKET_TIMESTAMP = 8,
    PF_PACKET_SEQUENCE_ID = 10,
    PF_PACKET_TRACK_EVENT = 11,
    PF_PACKET_INTERNED_DATA = 12,
    PF_PACKET_SEQUENCE_FLAGS = 13,
    PF_PACKET_TRACK_DESCRIPTOR = 60,
};

enum {
    PF_STATE_CLEARED = 1,
    PF_NEEDS_STATE = 2
};

enum {
    PF_SNAPSHOT_CLOCK = 1,
    PF_CLOCK_ID = 1,
    PF_CLOCK_TIMESTAMP = 2
};
enum {
    PF_REALTIME = 1,
    PF_BOOTTIME = 6
};

enum {
    PF_TRACK_UUID = 1,
    PF_TRACK_NAME = 2,
    PF_TRACK_PROCESS = 3,
    PF_TRACK_THREAD = 4,
    PF_TRACK_PARENT_UUID = 5,
    PF_TRACK_COUNTER = 8,
};

enum {
    PF_PROCESS_PID = 1,
    PF_PROCESS_NAME = 6,
    PF_PROCESS_LABELS = 8
};
enum {
    PF_THREAD_PID = 1,
    PF_THREAD_TID = 2,
    PF_THREAD_NAME = 5
};

enum {
    PF_EVENT_CATEGORY_IIDS = 3,
    PF_EVENT_ANNOTATIONS = 4,
    PF_EVENT_TYPE = 9,
    PF_EVENT_NAME_IID = 10,
    PF_EVENT_TRACK_UUID = 11,
    PF_EVENT_COUNTER_VALUE = 30,
    PF_EVENT_DOUBLE_COUNTER_VALUE = 44,
    PF_EVENT_FLOW_IDS = 47,
    PF_EVENT_TERMINATING_FLOW_IDS = 48,
};

enum {
    PF_SLICE_BEGIN = 1,
    PF_SLICE_END = 2,
    PF_INSTANT = 3,
    PF_COUNTER = 4
};

enum {
    PF_ANNOTATION_NAME_IID = 1,
    PF_ANNOTATION_BOOL = 2,
    PF_ANNOTATION_INT = 4,
    PF_ANNOTATION_DOUBLE = 5,
    PF_ANNOTATION_STRING = 6,
    PF_ANNOTATION_JSON = 9,
    PF_ANNOTATION_NAME = 10,
};

/* The tables of interned data, and the fields of an entry in any of them. */
enum {
    PF_INTERNED_CATEGORIES = 1,
    PF_INTERNED_NAMES = 2,
    PF_INTERNED_ANNOTATION_NAMES = 3
};
enum {
    PF_ENTRY_IID = 1,
    PF_ENTRY_TEXT = 2
};

#endif
