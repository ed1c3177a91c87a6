#include "model/demangle.h"
#include "model/map.h"
#include "read/native/decoder.h"
#include "read/native/tallies.h"

#include <inttypes.h>
#include <stdio.h>

void sr_decoder_note_damage(sr_decoder *decoder)
{
    sr_builder_problem(decoder->builder, "damaged", 1, 0,
                       "%s has a damaged record; the rest of its chunk was skipped", decoder->path);
}

void sr_decoder_note_unknown(sr_decoder *decoder, uint64_t head)
{
    sr_builder_problem(decoder->builder, "unknown-record", 1, 0,
                       "%s has a record of kind 0x%02X, which this version skips", decoder->path,
                       (unsigned)sr_head_kind(head));
}

uint32_t sr_decoder_process(sr_decoder *decoder)
{
    if (decoder->process == SR_NONE)
        decoder->process = sr_builder_process(decoder->builder, decoder->identity, 0);
    return decoder->process;
}

/** One offset for a whole boot keeps its processes in line, however the wall clock was set. */
static int64_t wall_offset(sr_decoder *decoder, const sr_process_body *body)
{
    decoder->timeline.host =
        sr_find_host_clock(&decoder->readings, body->boot ? body->boot : decoder->identity);
    if (decoder->timeline.host.count > 0)
        return sr_host_clock_offset(decoder->timeline.host);
    if (body->boot == 0)
        return body->wall_minus_monotonic;
    const int64_t *offset = SR_ITEM_FOR(&decoder->boots, &body->boot, sizeof body->boot,
                                        &decoder->boot_offsets, body->wall_minus_monotonic);
    return sr_builder_check(decoder->builder, offset) ? *offset : 0;
}

static bool read_process(sr_decoder *decoder, const uint64_t *record)
{
    sr_builder *builder = decoder->builder;
    sr_compound parts;
    if (!sr_get_compound(record, sizeof(sr_process_body), &parts))
        return false;
    const sr_process_body *body = parts.fields;
    if (decoder->process == SR_NONE) {
        decoder->process = sr_builder_process(builder, decoder->identity, body->pid);
        decoder->timeline.offset_ns = wall_offset(decoder, body);
        decoder->is_packed = body->flags & SR_PROCESS_IS_PACKED;
        decoder->link_scope = decoder->is_packed ? decoder->identity >> 32 : decoder->identity;
    }
    sr_process *process = sr_builder_edit_process(builder, decoder->process);
    process->name = sr_builder_string(builder, parts.first);
    process->host = sr_builder_string(builder, parts.second);
    process->rank = body->rank;
    process->rank_count = body->rank_count;
    process->clock = body->flags & SR_PROCESS_CLOCK_UNKNOWN ? SR_UNKNOWN_CLOCK : SR_WALL_CLOCK;
    if (body->boot && !builder->boot_to_wall_ns)
        builder->boot_to_wall_ns =
            sr_saturate((sr_int128)decoder->timeline.offset_ns - body->boot_minus_monotonic);
    decoder->problems.count = 0; /* they are restated after it */
    return true;
}

static bool read_definition(sr_decoder *decoder, const uint64_t *record)
{
    size_t id = sr_head_id(*record);
    size_t count = decoder->definitions.count;
    if (id == 0 || id >= SR_MAX_DEFINITIONS)
        return false;
    if (id >= count) {
        if (!sr_builder_check(decoder->builder, SR_RESERVE(&decoder->definitions, id + 1 - count)))
            return true;
        memset(decoder->definitions.items + count, 0, (id + 1 - count) * sizeof(sr_definition));
        decoder->definitions.count = id + 1;
    }
    decoder->definitions.items[id] = (sr_definition){.record = record, .defined_in = decoder->part};
    return true;
}

static bool keep_problem(sr_decoder *decoder, const uint64_t *record, size_t words)
{
    if (sr_builder_check(decoder->builder, SR_RESERVE(&decoder->problems, words))) {
        memcpy(decoder->problems.items + decoder->problems.count, record, words * sizeof *record);
        decoder->problems.count += words;
    }
    return true;
}

static bool read_context_record(sr_decoder *decoder, const uint64_t *record, size_t words)
{
    switch (sr_head_kind(*record)) {
    case SR_PROCESS:
        return read_process(decoder, record);
    case SR_LABEL:
    case SR_TRACK:
        return read_definition(decoder, record);
    case SR_PROBLEM:
        return keep_problem(decoder, record, words);
    case SR_START_TIME:
        sr_builder_edit_process(decoder->builder, sr_decoder_process(decoder))->start_time =
            sr_builder_string(decoder->builder, sr_record_text(record));
        return true;
    case SR_STILL_OPEN: /* read later, once its labels are defined */
    case SR_UNWRITTEN:
        return true;
    case SR_TALLY:
        if (record[1] >= SR_TALLY_COUNT)
            break;
        decoder->tallies[record[1]] = SR_MAX(decoder->tallies[record[1]], record[2]);
        return true;
    default:
        break;
    }
    sr_decoder_note_unknown(decoder, *record);
    return true;
}

void sr_decode_context(sr_decoder *decoder, const char *path, sr_words records)
{
    decoder->part++;
    decoder->path = path;
    decoder->thread = NULL;
    for (size_t i = 0, words; i < records.count; i += words) {
        words = sr_checked_words(records.data + i, records.data + records.count);
        if (words == 0 || !read_context_record(decoder, records.data + i, words))
            sr_decoder_note_damage(decoder);
        if (words == 0)
            return;
    }
    for (size_t i = 0; i < records.count; i += sr_record_words(records.data[i])) {
        sr_compound parts;
        if (sr_head_kind(records.data[i]) == SR_STILL_OPEN &&
            sr_get_compound(records.data + i, sizeof(sr_open_body), &parts))
            sr_decoder_restate_begin(decoder, parts.fields);
    }
}

static bool find_definition(const sr_decoder *decoder, uint32_t id, sr_kind kind, size_t size,
                            sr_compound *parts)
{
    return id < decoder->definitions.count &&
           decoder->definitions.items[id].defined_in == decoder->part &&
           sr_get_compound(decoder->definitions.items[id].record, size, parts) &&
           parts->kind == kind;
}

/** Here, so that the recorded process need not. Each frame repeats its names, so they are kept. */
static sr_string demangled(sr_decoder *decoder, sr_string name)
{
    sr_builder *builder = decoder->builder;
    sr_string *known =
        SR_MAP_ITEM(builder, &decoder->mangled_names, name, &decoder->demangled_names);
    if (known && !*known) {
        char *text = sr_demangle(sr_string_text(builder->trace, name));
        *known = text ? sr_builder_string(builder, sr_text_of(text)) : name;
        free(text);
    }
    return known ? *known : name;
}

const sr_definition *sr_decoder_label(sr_decoder *decoder, uint32_t id)
{
    sr_builder *builder = decoder->builder;
    if (id < decoder->definitions.count && decoder->definitions.items[id].label_in == decoder->part)
        return &decoder->definitions.items[id];
    sr_compound parts;
    if (!find_definition(decoder, id, SR_LABEL, sizeof(sr_label_body), &parts)) {
        sr_text name = id == 0 ? SR_TEXT("(too many names)") : SR_TEXT("(name lost)");
        decoder->stand_in.label = sr_builder_label(builder, sr_builder_string(builder, name), 0);
        if (id != 0)
            sr_builder_problem(builder, "name-lost", 1, 0, "%s lacks the name of an event",
                               decoder->path);
        return &decoder->stand_in;
    }
    sr_definition *definition = &decoder->definitions.items[id];
    uint64_t role = ((const sr_label_body *)parts.fields)->role;
    sr_string name = sr_builder_string(builder, parts.first);
    if (!decoder->is_packed && (role == SREEL_ROLE_KERNEL || role == SREEL_ROLE_COMMUNICATION))
        name = demangled(decoder, name);
    definition->label = sr_builder_label(builder, name, sr_builder_string(builder, parts.second));
    definition->role = role < SR_ROLE_COUNT ? (uint8_t)role : SREEL_ROLE_NONE;
    definition->label_in = decoder->part;
    return definition;
}

/** A process that a track names by its pid is on the recording one's host and clock. */
static uint32_t process_of(sr_decoder *decoder, int64_t pid)
{
    sr_builder *builder = decoder->builder;
    if (pid == 0)
        return sr_decoder_process(decoder);
    sr_process own = *sr_builder_edit_process(builder, sr_decoder_process(decoder));
    uint32_t process = sr_builder_process(builder, decoder->identity, pid);
    sr_builder_edit_process(builder, process)->host = own.host;
    sr_builder_edit_process(builder, process)->clock = own.clock;
    return process;
}

uint32_t sr_decoder_track(sr_decoder *decoder, uint32_t id)
{
    sr_builder *builder = decoder->builder;
    sr_compound parts;
    if (!find_definition(decoder, id, SR_TRACK, sizeof(sr_track_body), &parts))
        return SR_NONE;
    const sr_track_body *body = parts.fields;
    sr_string name = sr_builder_string(builder, parts.first);
    uint32_t track = sr_builder_track(
        builder, (sr_track_key){
                     .tid = body->tid,
                     .process = process_of(decoder, body->pid),
                     .kind = body->kind <= SR_ASYNC_TRACK ? body->kind : SR_THREAD_TRACK,
                     .device = body->device,
                     .name = body->tid ? 0 : name,
                     .serial = body->serial,
                 });
    sr_builder_name_track(builder, track, name);
    return track;
}

static void report_problems(sr_decoder *decoder)
{
    const uint64_t *records = decoder->problems.items;
    for (size_t i = 0; i < decoder->problems.count; i += sr_record_words(records[i])) {
        sr_compound parts;
        if (!sr_get_compound(records + i, sizeof(sr_problem_body), &parts))
            continue;
        const sr_problem_body *body = parts.fields;
        char kind[64];
        snprintf(kind, sizeof kind, "%.*s", (int)parts.first.size, parts.first.data);
        sr_builder_problem(decoder->builder, kind, body->count, body->lost_events, "%.*s",
                           (int)parts.second.size, parts.second.data);
    }
}

static void add_problem(const sr_stated_problem *problem, void *builder)
{
    sr_builder_problem(builder, problem->kind, problem->count, problem->lost_events, "%s",
                       problem->message);
}

static void report_tallies(sr_decoder *decoder, const char *process)
{
    sr_explain_counts(decoder->tallies, process, add_problem, decoder->builder);
    sr_explain_failures(decoder->tallies, process, add_problem, decoder->builder);
    uint64_t overwritten = decoder->tallies[SR_TALLY_OVERWRITTEN];
    if (overwritten) {
        uint64_t lost = sr_decoder_net_loss(decoder, overwritten);
        sr_builder_problem(decoder->builder, "overwritten", lost, lost,
                           "the flight recorder of %s kept only its newest events", process);
        sr_decoder_mark_cutoff(decoder, decoder->tallies[SR_TALLY_OVERWRITTEN_UNTIL]);
    }
}

typedef struct title {
    char text[128];
} title;

static title title_of_process(const sr_decoder *decoder)
{
    title process = {"a process"};
    if (decoder->process != SR_NONE) {
        const sreel_trace *trace = decoder->builder->trace;
        const sr_process *known = &trace->processes.items[decoder->process];
        snprintf(process.text, sizeof process.text, "%.80s (pid %" PRId64 ")",
                 sr_string_text(trace, known->name).data, known->pid);
    }
    return process;
}

void sr_decoder_end_events(sr_decoder *decoder, bool lacks_frames)
{
    sr_decoder_restore_begins(decoder);
    sr_decoder_end_threads(decoder);
    /* Where events are missing, an async end with no begin is one more loss, and no mistake. */
    bool lacks_events = lacks_frames || decoder->tallies[SR_TALLY_OVERWRITTEN];
    decoder->orphaned_ends += sr_builder_pair_edges(
        decoder->builder, lacks_events ? NULL : title_of_process(decoder).text);
}

void sr_decoder_end_process(sr_decoder *decoder)
{
    report_problems(decoder);
    report_tallies(decoder, title_of_process(decoder).text);
    if (decoder->orphaned_ends)
        sr_builder_problem(decoder->builder, "unmatched-end", decoder->orphaned_ends, 0,
                           "%s has the end of a span whose begin was lost",
                           title_of_process(decoder).text);
    memset(decoder->tallies, 0, sizeof decoder->tallies);
    decoder->problems.count = decoder->timeline.pairs.count = 0;
    decoder->restored_events = decoder->orphaned_ends = decoder->whole_from_ticks = 0;
    decoder->timeline.offset_ns = 0;
    decoder->timeline.host = (sr_host_clock){0};
    decoder->process = SR_NONE;
}

void sr_decoder_release(sr_decoder *decoder)
{
    sr_interner_release(&decoder->boots);
    free(decoder->boot_offsets.items);
    free(decoder->definitions.items);
    sr_interner_release(&decoder->mangled_names);
    free(decoder->demangled_names.items);
    free(decoder->timeline.pairs.items);
    free(decoder->problems.items);
    free(decoder->threads.items);
    free(decoder->restated_begins.items);
}
