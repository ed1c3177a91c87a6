/**
 * Reads Chrome's Trace Event JSON: a list of events, an object that holds one, events line by line,
 * or any number of those. The outer brackets carry nothing, so none has to match.
 */
#include "base/error.h"
#include "read/chrome/batch.h"
#include "read/chrome/importer.h"
#include "read/chrome/repair.h"
#include "read/reader.h"

enum { LARGEST_REPAIR = 1 << 20 };

typedef struct reader {
    sr_json_stream stream;
    sr_importer importer;
    sr_batch batch;
    sr_bytes repaired;
    uint64_t next_event; /* the offset that the last search found */
    bool has_event_list;
} reader;

static sr_score probe(const char *path, sr_text head)
{
    (void)path;
    size_t at = 0;
    while (at < head.size && sr_json_is_space(head.data[at]))
        at++;
    if (at < head.size && (head.data[at] | 0x20) == '{')
        return SR_MINE_BY_SYNTAX;
    return memmem(head.data, head.size, "\"ph\"", 4) ||
                   memmem(head.data, head.size, "\"traceEvents\"", 13)
               ? SR_MINE_BY_NAME
               : SR_NOT_MINE;
}

static bool is_going(reader *self)
{
    return !sr_builder_failed(self->importer.builder) && sr_json_stream_peek(&self->stream) >= 0;
}

static void import_in_window(reader *self, const sr_chrome_event *event)
{
    self->stream.at = event->start;
    self->importer.offset = sr_json_stream_offset(&self->stream);
    sr_import_event(&self->importer, event);
    self->stream.at = event->end;
}

static void import_piece(reader *self, const sr_piece *piece)
{
    enum { AHEAD = 6 }; /* another core may have parsed them, and have their text in its cache */
    const sr_chrome_event *events = piece->events.items;
    for (size_t i = 0; i < piece->events.count; i++) {
        const sr_chrome_event *later = &events[SR_MIN(i + AHEAD, piece->events.count - 1)];
        for (size_t at = 0; at < sizeof *later; at += 64)
            __builtin_prefetch((const char *)(later + AHEAD) + at);
        __builtin_prefetch(later->category.data);
        __builtin_prefetch(later->name.data);
        __builtin_prefetch(later->pid.data);
        import_in_window(self, &events[i]);
    }
}

/** Parses what is next as an event, without taking it. */
static sr_parsed look_at_event(reader *self, sr_json *json, sr_chrome_event *event)
{
    sr_json_start(json, sr_json_stream_window(&self->stream));
    return sr_chrome_parse_event(json, event);
}

static void fill_window(sr_json_stream *stream)
{
    while (stream->end - stream->at < LARGEST_REPAIR && sr_json_stream_extend(stream))
        continue;
}

static const char *find_next_event(reader *self)
{
    sr_json_stream *stream = &self->stream;
    uint64_t offset = sr_json_stream_offset(stream);
    if (self->next_event <= offset)
        self->next_event =
            offset + (uint64_t)(sr_find_next_event(sr_json_stream_window(stream)) - stream->at);
    return stream->at + (self->next_event - offset);
}

static bool import_repaired(reader *self, sr_text damaged)
{
    size_t size = sr_repair_event(damaged, &self->repaired);
    if (size == 0)
        return false;
    sr_json json;
    sr_chrome_event event;
    sr_json_start(&json, (sr_text){self->repaired.items, self->repaired.count});
    if (sr_chrome_parse_event(&json, &event) != SR_PARSED_EVENT || !event.phase ||
        event.phase == '?')
        return false;
    sr_import_problem(
        &self->importer, "repaired",
        "a stray quote, backslash or control character, which was kept as text, in the event");
    sr_import_event(&self->importer, &event);
    self->stream.at += size;
    return true;
}

/** Repairs what is next, or else skips to the next event. */
static void salvage(reader *self, bool has_run_out)
{
    sr_json_stream *stream = &self->stream;
    fill_window(stream);
    if (stream->at == stream->end)
        return;
    self->importer.offset = sr_json_stream_offset(stream);
    const char *next = find_next_event(self);
    if (import_repaired(self,
                        (sr_text){stream->at, (size_t)SR_MIN(next - stream->at, LARGEST_REPAIR)}))
        return;
    if (has_run_out && next == stream->end)
        sr_import_problem(&self->importer, "truncated", "been cut short, inside the event");
    else
        sr_import_problem(&self->importer, "damaged",
                          "something that cannot be read, and was skipped,");
    /* The window's last bytes are searched again with the next, as an event may start in them. */
    while (next == stream->end && !stream->has_ended) {
        stream->at = stream->end - SR_MIN(stream->end - stream->at, LARGEST_REPAIR / 2);
        fill_window(stream);
        self->next_event = 0;
        next = stream->at < stream->end ? find_next_event(self) : stream->end;
    }
    stream->at = next;
}

/** False if it was the start of another document. */
static bool read_one_event(reader *self)
{
    sr_json_stream *stream = &self->stream;
    sr_json json;
    sr_chrome_event event;
    sr_parsed parsed = look_at_event(self, &json, &event);
    if (parsed == SR_PARSED_EVENT)
        import_in_window(self, &event);
    else if (json.status == SR_JSON_TOO_DEEP)
        sr_json_stream_refuse(stream, json.status);
    else if (json.status == SR_JSON_ENDED && !stream->has_ended)
        sr_json_stream_extend(stream);
    else if (parsed == SR_PARSED_NOTHING)
        salvage(self, json.status == SR_JSON_ENDED);
    return parsed != SR_PARSED_DOCUMENT;
}

static void read_events(reader *self)
{
    sr_json_stream *stream = &self->stream;
    while (is_going(self) && *stream->at != ']' && *stream->at != '[') {
        if (sr_json_stream_take(stream, ','))
            continue;
        const sr_piece *piece = *stream->at == '{' ? sr_batch_take(&self->batch, stream) : NULL;
        if (piece) {
            import_piece(self, piece);
        } else if (!read_one_event(self)) {
            return;
        }
    }
    sr_tasks_finish(&self->batch.tasks); /* in case the builder has failed in mid-window */
}

/** Whether the object that is next is an event, rather than a document. */
static bool starts_event(reader *self)
{
    sr_json json;
    sr_chrome_event event;
    fill_window(&self->stream);
    return look_at_event(self, &json, &event) != SR_PARSED_DOCUMENT && event.phase;
}

static void read_member(reader *self, sr_json_item key)
{
    sr_json_stream *stream = &self->stream;
    sr_importer *importer = &self->importer;
    if (SR_JSON_IS(key, "traceEvents")) {
        self->has_event_list |= sr_json_stream_peek(stream) == '[';
    } else if (SR_JSON_IS(key, "baseTimeNanoseconds")) {
        importer->has_base = sr_import_number(sr_json_stream_value(stream), &importer->base_ns);
        if (importer->base_ns > 0 && !importer->is_ours)
            importer->clock = SR_WALL_CLOCK;
    } else if (SR_JSON_IS(key, "distributedInfo")) {
        importer->has_rank =
            sr_import_number(sr_json_member(sr_json_stream_value(stream), "rank"), &importer->rank);
    } else if (SR_JSON_IS(key, "host_name")) {
        importer->host = sr_import_string(importer, sr_json_stream_value(stream));
    } else if (SR_JSON_IS(key, "spanreel")) {
        importer->is_ours = true;
        if (SR_JSON_IS(sr_json_member(sr_json_stream_value(stream), "unix_time"), "true"))
            importer->clock = SR_WALL_CLOCK;
    } else if (!sr_json_stream_skip(stream)) {
        sr_import_problem(importer, "truncated",
                          "been cut short, or lacks a quote or bracket, in the value");
    }
}

/** A document that has its own clock or rank also has its own pids. Others are parts of one. */
static void end_document(reader *self)
{
    if (self->importer.has_base || self->importer.has_rank) {
        sr_import_end_document(&self->importer);
        sr_builder_begin_input(self->importer.builder, self->importer.path);
    }
}

static void read_documents(reader *self)
{
    sr_json_stream *stream = &self->stream;
    while (is_going(self)) {
        char c = *stream->at;
        sr_json_item key;
        self->importer.offset = sr_json_stream_offset(stream);
        if (c == '[' || (c == '{' && starts_event(self))) {
            stream->at += c == '[';
            self->has_event_list |=
                self->importer.offset == 0 && sr_json_stream_peek(stream) == ']';
            read_events(self);
        } else if (c == '{' || c == '}' || c == ']' || c == ',') {
            stream->at++;
            if (c == '{')
                end_document(self);
        } else if (c == '"' && (key = sr_json_stream_key(stream)).data) {
            read_member(self, key);
        } else {
            salvage(self, c == '"');
        }
    }
}

static sreel_status read_trace(sr_builder *builder, sr_input *input, void *context,
                               sreel_error *error)
{
    (void)context;
    reader self = {.stream.input = input, .importer = {.builder = builder, .path = input->path}};

    read_documents(&self);
    sr_import_end_document(&self.importer);
    sr_batch_release(&self.batch);
    sr_json_stream_release(&self.stream);
    free(self.repaired.items);
    if (self.stream.failure.status != SREEL_OK)
        return sr_fail(error, self.stream.failure.status, "%s", self.stream.failure.message);
    if (self.importer.event_count > 0 || self.has_event_list)
        return SREEL_OK;

    return sr_fail(error, SREEL_ERR_FORMAT,
                   "%.400s is not a trace: it looks like JSON, but has no whole trace event",
                   input->path);
}

const sr_reader sr_chrome_reader = {probe, .read = read_trace};
