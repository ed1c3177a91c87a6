/** Perfetto's protobuf: track events on one sequence, with interned names. */
#include "format/perfetto.h"
#include "export/export.h"
#include "export/viewer_ids.h"
#include "wire/proto.h"

enum { SEQUENCE_ID = 1 };

typedef struct writer {
    const sreel_trace *trace;
    sr_output *out;
    sr_viewer_ids ids;
    int64_t shift_ns;     /* Perfetto has no negative times */
    uint8_t *interned_in; /* by string: a bit for each table that has it */
    sr_proto_out packet;
    size_t packet_start, body_start;
} writer;

/* Any distinct numbers would do. */
static uint64_t process_uuid(uint32_t process)
{
    return (uint64_t)process * 3 + 1;
}

static uint64_t track_uuid(const writer *self, const sr_track *track)
{
    return (uint64_t)(track - self->trace->tracks.items) * 3 + 2;
}

static uint64_t counter_uuid(const writer *self, const sr_counter *counter)
{
    return (uint64_t)(counter - self->trace->counters.items) * 3 + 3;
}

static void open_packet(writer *self, uint64_t flags)
{
    self->packet_start = sr_proto_open(&self->packet, PF_TRACE_PACKET);
    sr_proto_put_varint(&self->packet, PF_PACKET_SEQUENCE_ID, SEQUENCE_ID);
    if (flags)
        sr_proto_put_varint(&self->packet, PF_PACKET_SEQUENCE_FLAGS, flags);
}

static void open_body(writer *self, uint32_t field)
{
    self->body_start = sr_proto_open(&self->packet, field);
}

static void close_packet(writer *self)
{
    sr_proto_close(&self->packet, self->body_start);
    sr_proto_close(&self->packet, self->packet_start);
    if (!self->packet.out_of_memory)
        sr_output_bytes(self->out, self->packet.bytes.items, self->packet.bytes.count);
    self->packet.bytes.count = 0;
}

/** Says that the trace's clock is the wall clock, so that it can be merged with others. */
static void write_clocks(writer *self)
{
    static const uint64_t clocks[] = {PF_REALTIME, PF_BOOTTIME};
    open_packet(self, PF_STATE_CLEARED);
    open_body(self, PF_PACKET_CLOCK_SNAPSHOT);
    for (size_t i = 0; i < SR_COUNTOF(clocks); i++) {
        size_t clock = sr_proto_open(&self->packet, PF_SNAPSHOT_CLOCK);
        sr_proto_put_varint(&self->packet, PF_CLOCK_ID, clocks[i]);
        sr_proto_put_varint(&self->packet, PF_CLOCK_TIMESTAMP,
                            (uint64_t)(self->trace->start_ns + self->shift_ns));
        sr_proto_close(&self->packet, clock);
    }
    close_packet(self);
}

static void open_descriptor(writer *self, uint64_t uuid)
{
    open_packet(self, 0);
    open_body(self, PF_PACKET_TRACK_DESCRIPTOR);
    sr_proto_put_varint(&self->packet, PF_TRACK_UUID, uuid);
}

static void describe_process(writer *self, uint32_t index)
{
    sr_proto_out *packet = &self->packet;
    open_descriptor(self, process_uuid(index));
    size_t process = sr_proto_open(packet, PF_TRACK_PROCESS);
    sr_proto_put_varint(packet, PF_PROCESS_PID, (uint64_t)self->ids.pids[index]);
    sr_proto_put_text(packet, PF_PROCESS_NAME,
                      sr_string_text(self->trace, self->trace->processes.items[index].name));
    sr_proto_close(packet, process);
    close_packet(self);
}

static void describe_track(writer *self, const sr_track *track)
{
    sr_proto_out *packet = &self->packet;
    const sr_track *base = &self->trace->tracks.items[track->base];
    char title[SR_MAX_TITLE];
    sr_track_title(self->trace, track, title);
    open_descriptor(self, track_uuid(self, track));
    if (track->kind == SR_THREAD_TRACK && track == base) {
        size_t thread = sr_proto_open(packet, PF_TRACK_THREAD);
        sr_proto_put_varint(packet, PF_THREAD_PID, (uint64_t)self->ids.pids[track->process]);
        sr_proto_put_varint(packet, PF_THREAD_TID, (uint64_t)self->ids.tids[track->base]);
        sr_proto_put_text(packet, PF_THREAD_NAME, sr_text_of(title));
        sr_proto_close(packet, thread);
    } else {
        /* Perfetto draws siblings of one name as the lanes of one row. */
        sr_proto_put_varint(packet, PF_TRACK_PARENT_UUID,
                            track->kind == SR_THREAD_TRACK ? track_uuid(self, base)
                                                           : process_uuid(track->process));
        sr_proto_put_text(packet, PF_TRACK_NAME, sr_text_of(title));
    }
    close_packet(self);
}

/** A string's iid, in any table, is its number plus one. */
static void intern(writer *self, uint32_t table, sr_string string)
{
    if (self->interned_in[string] >> table & 1)
        return;
    self->interned_in[string] |= (uint8_t)(1 << table);
    open_packet(self, 0);
    open_body(self, PF_PACKET_INTERNED_DATA);
    size_t entry = sr_proto_open(&self->packet, table);
    sr_proto_put_varint(&self->packet, PF_ENTRY_IID, (uint64_t)string + 1);
    sr_proto_put_text(&self->packet, PF_ENTRY_TEXT, sr_string_text(self->trace, string));
    sr_proto_close(&self->packet, entry);
    close_packet(self);
}

static void open_event(writer *self, uint64_t type, uint64_t uuid, int64_t time_ns)
{
    open_packet(self, PF_NEEDS_STATE);
    sr_proto_put_varint(&self->packet, PF_PACKET_TIMESTAMP, (uint64_t)(time_ns + self->shift_ns));
    open_body(self, PF_PACKET_TRACK_EVENT);
    sr_proto_put_varint(&self->packet, PF_EVENT_TYPE, type);
    sr_proto_put_varint(&self->packet, PF_EVENT_TRACK_UUID, uuid);
}

static void put_arg(writer *self, const sr_arg *arg)
{
    sr_proto_out *packet = &self->packet;
    size_t annotation = sr_proto_open(packet, PF_EVENT_ANNOTATIONS);
    sr_proto_put_varint(packet, PF_ANNOTATION_NAME_IID, (uint64_t)arg->key + 1);
    if (arg->type == SR_VALUE_INT)
        sr_proto_put_varint(packet, PF_ANNOTATION_INT, (uint64_t)arg->value.integer);
    else if (arg->type == SR_VALUE_FLOAT)
        sr_proto_put_fixed64(packet, PF_ANNOTATION_DOUBLE, (uint64_t)arg->value.integer);
    else
        sr_proto_put_text(packet,
                          arg->type == SR_VALUE_JSON ? PF_ANNOTATION_JSON : PF_ANNOTATION_STRING,
                          sr_string_text(self->trace, arg->value.string));
    sr_proto_close(packet, annotation);
}

static void open_named_event(writer *self, uint64_t type, uint64_t uuid, sr_instant event)
{
    sr_label label = self->trace->labels.items[event.label];
    intern(self, PF_INTERNED_NAMES, label.name);
    if (label.category)
        intern(self, PF_INTERNED_CATEGORIES, label.category);
    SR_EACH_ARG (arg, self->trace, event.args)
        intern(self, PF_INTERNED_ANNOTATION_NAMES, arg->key);

    open_event(self, type, uuid, event.time_ns);
    sr_proto_put_varint(&self->packet, PF_EVENT_NAME_IID, (uint64_t)label.name + 1);
    if (label.category)
        sr_proto_put_varint(&self->packet, PF_EVENT_CATEGORY_IIDS, (uint64_t)label.category + 1);
    SR_EACH_ARG (arg, self->trace, event.args)
        put_arg(self, arg);
}

static void open_slice(writer *self, uint64_t uuid, const sr_span *span)
{
    sr_proto_out *packet = &self->packet;
    open_named_event(self, PF_SLICE_BEGIN, uuid,
                     (sr_instant){span->start_ns, span->label, span->args});
    if (span->role != SREEL_ROLE_NONE) {
        size_t annotation = sr_proto_open(packet, PF_EVENT_ANNOTATIONS);
        sr_proto_put_text(packet, PF_ANNOTATION_NAME, SR_TEXT(SR_KEY_ROLE));
        sr_proto_put_text(packet, PF_ANNOTATION_STRING, sr_text_of(sr_role_name(span->role)));
        sr_proto_close(packet, annotation);
    }
    if (span->is_unfinished) {
        size_t annotation = sr_proto_open(packet, PF_EVENT_ANNOTATIONS);
        sr_proto_put_text(packet, PF_ANNOTATION_NAME, SR_TEXT(SR_KEY_UNFINISHED));
        sr_proto_put_varint(packet, PF_ANNOTATION_BOOL, true);
        sr_proto_close(packet, annotation);
    }
}

static void write_slices(writer *self, const sr_track *track)
{
    uint64_t uuid = track_uuid(self, track);
    const sr_span *spans = track->spans.items;
    uint32_t open = SR_NONE;
    for (size_t i = 0; i <= track->spans.count; i++) {
        uint32_t parent = i < track->spans.count ? spans[i].parent : SR_NONE;
        for (; open != parent; open = spans[open].parent) {
            if (i == track->spans.count && sr_span_is_open_at_end(self->trace, &spans[open]))
                return; /* with no end, Perfetto says that it did not end */
            open_event(self, PF_SLICE_END, uuid, sr_span_end(&spans[open]));
            close_packet(self);
        }
        if (i < track->spans.count) {
            open_slice(self, uuid, &spans[i]);
            close_packet(self);
            open = (uint32_t)i;
        }
    }
}

/**
 * Perfetto follows a flow in the order of the events that carry it, and a span that receives one
 * has often begun, waiting, before its sender did. So each point is an instant, at its own time.
 */
static void write_flow_point(writer *self, uint64_t uuid, const sr_flow_point *point)
{
    open_named_event(self, PF_INSTANT, uuid, (sr_instant){point->time_ns, point->label, 0});
    sr_proto_put_fixed64(&self->packet,
                         point->phase == SR_FLOW_ENDS ? PF_EVENT_TERMINATING_FLOW_IDS
                                                      : PF_EVENT_FLOW_IDS,
                         point->flow);
    close_packet(self);
}

static void write_track(writer *self, const sr_track *track)
{
    describe_track(self, track);
    write_slices(self, track);
    SR_EACH (instant, &track->instants) {
        open_named_event(self, PF_INSTANT, track_uuid(self, track), *instant);
        close_packet(self);
    }
    SR_EACH (point, &track->flow_points)
        write_flow_point(self, track_uuid(self, track), point);
}

static void write_counter(writer *self, const sr_counter *counter)
{
    sr_proto_out *packet = &self->packet;
    open_descriptor(self, counter_uuid(self, counter));
    sr_proto_put_varint(packet, PF_TRACK_PARENT_UUID, process_uuid(counter->process));
    sr_proto_put_text(packet, PF_TRACK_NAME, sr_label_name(self->trace, counter->label));
    sr_proto_put_text(packet, PF_TRACK_COUNTER, SR_TEXT(""));
    close_packet(self);
    SR_EACH (sample, &counter->samples) {
        open_event(self, PF_COUNTER, counter_uuid(self, counter), sample->time_ns);
        if (sample->is_float)
            sr_proto_put_fixed64(packet, PF_EVENT_DOUBLE_COUNTER_VALUE,
                                 (uint64_t)sample->value.integer);
        else
            sr_proto_put_varint(packet, PF_EVENT_COUNTER_VALUE, (uint64_t)sample->value.integer);
        close_packet(self);
    }
}

bool sr_write_perfetto(const sreel_trace *trace, sr_output *out)
{
    writer self = {.trace = trace,
                   .out = out,
                   .shift_ns = SR_MAX(-trace->start_ns, 0),
                   .interned_in = calloc(sr_interner_count(&trace->strings), 1)};
    bool ok = sr_viewer_ids_assign(&self.ids, trace) && self.interned_in;
    if (ok) {
        write_clocks(&self);
        for (uint32_t i = 0; i < trace->processes.count; i++)
            describe_process(&self, i);
        SR_EACH (track, &trace->tracks)
            write_track(&self, track);
        SR_EACH (counter, &trace->counters)
            write_counter(&self, counter);
    }
    sr_viewer_ids_release(&self.ids);
    free(self.interned_in);
    free(self.packet.bytes.items);
    return ok && !self.packet.out_of_memory;
}
