#include "analyze/diff/run.h"

#include "analyze/fold.h"
#include "analyze/select.h"

enum { MICROSECOND = 1000 };

/** What a tally needs only while the tracks are walked. */
typedef struct progress {
    const sr_track *track;
    int64_t covered_until; /* by the last outermost call on `track` */
    int64_t caller_lead_ns;
} progress;

typedef struct reducer {
    sr_run *run;
    uint32_t *name_of;    /* by label */
    progress *progresses; /* by name */
    int64_t steps_start_ns, steps_end_ns;
} reducer;

/** The spans that are left of a track. */
typedef struct cursor {
    const sr_span *next, *end;
} cursor;

static bool extend_tallies(sr_run *run, size_t name_count)
{
    while (run->tallies.count < name_count)
        if (!SR_PUSH(&run->tallies, (sr_name_calls){.caller = SR_NONE}))
            return false;
    return true;
}

static double covered_ns(const sr_track *track)
{
    int64_t covered = 0;
    int64_t until = INT64_MIN;
    SR_EACH (span, &track->spans)
        if (sr_is_measured(span) && span->start_ns >= until) {
            covered += span->duration_ns;
            until = sr_span_end(span);
        }
    return (double)covered;
}

static void tally_call(reducer *self, const sr_track *track, double track_ns, const sr_span *span)
{
    sr_name_calls *tallies = self->run->tallies.items;
    uint32_t name = self->name_of[span->label];
    const sr_span *parent = span->parent == SR_NONE ? NULL : &track->spans.items[span->parent];
    uint32_t caller = parent && sr_is_measured(parent) ? self->name_of[parent->label] : SR_NONE;
    progress *own = &self->progresses[name];
    double ns = (double)span->duration_ns;

    tallies[name].calls++;
    tallies[name].role = span->role;
    tallies[name].total_ns += ns;
    tallies[name].self_ns += ns;
    if (caller != SR_NONE)
        tallies[caller].self_ns -= ns;
    if (own->track != track) {
        tallies[name].tracks_ns += track_ns;
        own->track = track;
        own->covered_until = INT64_MIN;
    }
    if (span->start_ns >= own->covered_until) {
        tallies[name].outermost_ns += ns;
        own->covered_until = sr_span_end(span);
        if (sr_outvotes(&own->caller_lead_ns, caller == tallies[name].caller, span->duration_ns))
            tallies[name].caller = caller;
    }
}

static void tally_track(reducer *self, const sr_track *track)
{
    sr_run *run = self->run;
    double track_ns = covered_ns(track);
    int64_t step_end_ns = INT64_MIN;
    run->busiest_track_ns = SR_MAX(run->busiest_track_ns, track_ns);
    SR_EACH (span, &track->spans) {
        if (!sr_is_measured(span))
            continue;
        run->calls++;
        tally_call(self, track, track_ns, span);
        if (span->duration_ns % MICROSECOND != 0)
            run->tick_ns = 1;
        if (span->role == SREEL_ROLE_STEP && span->start_ns >= step_end_ns) {
            run->steps++;
            step_end_ns = sr_span_end(span);
            self->steps_start_ns = SR_MIN(self->steps_start_ns, span->start_ns);
            self->steps_end_ns = SR_MAX(self->steps_end_ns, step_end_ns);
        }
    }
}

static void sift_down(cursor *heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].next->start_ns < heap[child].next->start_ns;
        if (heap[at].next->start_ns <= heap[child].next->start_ns)
            return;
        cursor later = heap[at];
        heap[at] = heap[child];
        heap[child] = later;
    }
}

/** Merges the tracks, since warm-up and drift show only in the order of time. */
static bool list_calls(const reducer *self, const sreel_trace *trace)
{
    sr_run *run = self->run;
    run->durations = malloc((run->calls + 1) * sizeof *run->durations);
    run->names = malloc((run->calls + 1) * sizeof *run->names);
    cursor *heap = malloc((trace->tracks.count + 1) * sizeof *heap);
    if (!run->durations || !run->names || !heap) {
        free(heap);
        return false;
    }
    size_t open = 0;
    SR_EACH (track, &trace->tracks)
        if (track->spans.items && track->spans.count > 0)
            heap[open++] = (cursor){track->spans.items, track->spans.items + track->spans.count};
    for (size_t i = open / 2; i-- > 0;)
        sift_down(heap, open, i);

    for (size_t listed = 0; open > 0; sift_down(heap, open, 0)) {
        const sr_span *span = heap[0].next++;
        if (heap[0].next == heap[0].end)
            heap[0] = heap[--open];
        if (!sr_is_measured(span))
            continue;
        uint32_t name = self->name_of[span->label];
        run->tallies.items[name].calls_in_steps +=
            span->start_ns >= self->steps_start_ns && span->start_ns < self->steps_end_ns;
        run->names[listed] = name;
        run->durations[listed++] = span->duration_ns;
    }
    free(heap);
    return true;
}

bool sr_run_reduce(sr_run *run, const sreel_trace *trace, sr_interner *names)
{
    *run = (sr_run){.tick_ns = MICROSECOND};
    reducer self = {.run = run, .steps_start_ns = INT64_MAX, .steps_end_ns = INT64_MIN};
    self.name_of = calloc(trace->labels.count + 1, sizeof *self.name_of);
    bool ok = self.name_of && sr_fold_names(trace, names, self.name_of) &&
              extend_tallies(run, sr_interner_count(names)) &&
              (self.progresses = calloc(run->tallies.count + 1, sizeof *self.progresses));
    if (ok)
        SR_EACH (track, &trace->tracks)
            tally_track(&self, track);
    ok = ok && list_calls(&self, trace);
    free(self.name_of);
    free(self.progresses);
    return ok;
}

static void move_tally(sr_name_calls *to, sr_name_calls *from)
{
    if (from->outermost_ns >= to->outermost_ns && from->calls > 0) {
        to->caller = from->caller;
        to->role = from->role;
    }
    to->calls += from->calls;
    to->calls_in_steps += from->calls_in_steps;
    to->total_ns += from->total_ns;
    to->self_ns += from->self_ns;
    to->outermost_ns += from->outermost_ns;
    to->tracks_ns = SR_MAX(to->tracks_ns, from->tracks_ns);
    *from = (sr_name_calls){.caller = SR_NONE};
}

bool sr_run_group(sr_run *run, const uint32_t *renamed, size_t name_count)
{
    int64_t *grouped = malloc((run->calls + 1) * sizeof *grouped);
    if (!grouped || !extend_tallies(run, name_count)) {
        free(grouped);
        return false;
    }
    sr_name_calls *tallies = run->tallies.items;
    for (size_t name = 0; name < name_count; name++)
        if (renamed[name] != name)
            move_tally(&tallies[renamed[name]], &tallies[name]);

    /* Each name's part is filled from its end, which leaves `first` at its start. */
    size_t end = 0;
    SR_EACH (tally, &run->tallies) {
        tally->first = end += tally->calls;
        if (tally->caller != SR_NONE)
            tally->caller = renamed[tally->caller];
    }
    for (size_t i = run->calls; i-- > 0;)
        grouped[--tallies[renamed[run->names[i]]].first] = run->durations[i];
    free(run->durations);
    free(run->names);
    run->durations = grouped;
    run->names = NULL;
    return true;
}

void sr_run_release(sr_run *run)
{
    free(run->tallies.items);
    free(run->durations);
    free(run->names);
}
