#include "read/chrome/event_list.h"

#include "read/chrome/repair.h"

enum { LARGEST_REPAIR = 1 << 20, FIRST_LOOK = 256 << 10 };

bool sr_chrome_has_more(sr_chrome_input *self)
{
    return !sr_builder_failed(self->importer.builder) && sr_json_stream_peek(&self->stream) >= 0;
}

static void import_in_window(sr_chrome_input *self, const sr_chrome_event *event)
{
    self->stream.at = event->start;
    self->importer.offset = sr_json_stream_offset(&self->stream);
    sr_import_event(&self->importer, event);
    self->stream.at = event->end;
}

static void import_piece(sr_chrome_input *self, const sr_piece *piece)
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

/** Parses what is next as an event, within `size` bytes, without taking it. */
static sr_parsed look_at_event(sr_chrome_input *self, size_t size, sr_json *json,
                               sr_chrome_event *event)
{
    sr_text window = sr_json_stream_window(&self->stream);
    sr_json_start(json, (sr_text){window.data, SR_MIN(window.size, size)});
    return sr_chrome_parse_event(json, event);
}

void sr_chrome_fill_window(sr_chrome_input *self)
{
    sr_json_stream *stream = &self->stream;
    while (stream->end - stream->at < LARGEST_REPAIR && sr_json_stream_extend(stream))
        continue;
}

static const char *find_next_event(sr_chrome_input *self)
{
    sr_json_stream *stream = &self->stream;
    uint64_t offset = sr_json_stream_offset(stream);
    if (self->next_start <= offset)
        self->next_start =
            offset + (uint64_t)(sr_find_next_event(sr_json_stream_window(stream)) - stream->at);
    return stream->at + (self->next_start - offset);
}

static bool import_repaired(sr_chrome_input *self, sr_text damaged)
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

void sr_chrome_salvage(sr_chrome_input *self, bool has_run_out)
{
    sr_json_stream *stream = &self->stream;
    sr_chrome_fill_window(self);
    if (stream->at == stream->end)
        return;
    self->importer.offset = sr_json_stream_offset(stream);
    const char *next = find_next_event(self);
    if (import_repaired(self,
                        (sr_text){stream->at, (size_t)SR_MIN(next - stream->at, LARGEST_REPAIR)}))
        return;
    if (!self->first_damage)
        self->first_damage = self->importer.offset + 1;
    if (has_run_out && next == stream->end)
        sr_import_problem(&self->importer, "truncated",
                          "been cut short, inside the event or value");
    else
        sr_import_problem(&self->importer, "damaged",
                          "something that cannot be read, and was skipped,");
    /* The window's last bytes are searched again with the next, as an event may start in them. */
    while (next == stream->end && !stream->has_ended) {
        stream->at = stream->end - SR_MIN(stream->end - stream->at, LARGEST_REPAIR / 2);
        sr_chrome_fill_window(self);
        self->next_start = 0;
        next = stream->at < stream->end ? find_next_event(self) : stream->end;
    }
    stream->at = next;
}

static bool ends_the_file(const sr_json_stream *stream, const char *at)
{
    while (at < stream->end && sr_json_is_space(*at))
        at++;
    return at == stream->end && stream->has_ended;
}

/** False if it was the start of another document. */
static bool read_one_event(sr_chrome_input *self, bool is_in_list)
{
    sr_json_stream *stream = &self->stream;
    sr_json json;
    sr_chrome_event event;
    if (stream->end - stream->at < FIRST_LOOK)
        sr_chrome_fill_window(self);
    if (stream->at == stream->end)
        return true;
    sr_parsed parsed = look_at_event(self, FIRST_LOOK, &json, &event);
    /*
     * An event that was cut inside a list takes the events after it for that list's elements. So it
     * goes on and on, or ever deeper, or it ends with the brackets that were the file's own.
     */
    bool is_suspect = parsed == SR_PARSED_EVENT
                          ? is_in_list && ends_the_file(stream, event.end)
                          : json.status == SR_JSON_ENDED || json.status == SR_JSON_TOO_DEEP;
    if (is_suspect && find_next_event(self) < stream->end && *find_next_event(self) == '{') {
        sr_chrome_salvage(self, false);
        return true;
    }
    if (json.status == SR_JSON_ENDED)
        parsed = look_at_event(self, SIZE_MAX, &json, &event);
    if (parsed == SR_PARSED_EVENT)
        import_in_window(self, &event);
    else if (json.status == SR_JSON_TOO_DEEP)
        sr_json_stream_refuse(stream, json.status);
    else if (json.status == SR_JSON_ENDED && !stream->has_ended)
        sr_json_stream_extend(stream);
    else if (parsed == SR_PARSED_NOTHING)
        sr_chrome_salvage(self, json.status == SR_JSON_ENDED);
    return parsed != SR_PARSED_DOCUMENT;
}

void sr_chrome_read_events(sr_chrome_input *self, bool is_in_list)
{
    sr_json_stream *stream = &self->stream;
    while (sr_chrome_has_more(self) && *stream->at != ']' && *stream->at != '[' &&
           !sr_starts_document_key(sr_json_stream_window(stream))) {
        if (sr_json_stream_take(stream, ','))
            continue;
        const sr_piece *piece = *stream->at == '{' ? sr_batch_take(&self->batch, stream) : NULL;
        if (piece)
            import_piece(self, piece);
        else if (!read_one_event(self, is_in_list))
            break;
    }
    sr_tasks_finish(&self->batch.tasks); /* in case the builder has failed in mid-window */
}

bool sr_chrome_starts_event(sr_chrome_input *self)
{
    sr_json json;
    sr_chrome_event event;
    sr_chrome_fill_window(self);
    if (self->stream.at == self->stream.end)
        return false;
    sr_parsed parsed = look_at_event(self, SIZE_MAX, &json, &event);
    if (parsed != SR_PARSED_NOTHING || event.phase)
        return parsed != SR_PARSED_DOCUMENT && event.phase;
    /* It is damaged, or long, before its ph. */
    sr_json_start(&json, sr_json_stream_window(&self->stream));
    return sr_is_event_key(sr_json_raw(sr_json_first_key(&json)));
}
