/** Protocol Buffers' wire format. */
#ifndef SR_WIRE_PROTO_H
#define SR_WIRE_PROTO_H

#include "base/text.h"
#include "base/vec.h"

typedef enum sr_wire_type {
    SR_WIRE_VARINT = 0,
    SR_WIRE_FIXED64 = 1,
    SR_WIRE_BYTES = 2,
    SR_WIRE_FIXED32 = 5,
} sr_wire_type;

/** A message being written. A zeroed one is empty; free `bytes.items`. */
typedef struct sr_proto_out {
    sr_bytes bytes;
    bool out_of_memory;
} sr_proto_out;

void sr_proto_put_varint(sr_proto_out *out, uint32_t field, uint64_t value);
void sr_proto_put_fixed64(sr_proto_out *out, uint32_t field, uint64_t value);
void sr_proto_put_text(sr_proto_out *out, uint32_t field, sr_text text);

/** Opens a nested message. Give what this returns to sr_proto_close(). */
size_t sr_proto_open(sr_proto_out *out, uint32_t field);
void sr_proto_close(sr_proto_out *out, size_t opened);

#endif
