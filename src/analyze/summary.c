#include "analyze/summary.h"

#include "analyze/fold.h"
#include "analyze/select.h"
#include "base/error.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct tally {
    sr_int128 total_ns, in_children_ns, outermost_ns;
    int64_t covered_until; /* by the last outermost span, on `track` */
    const sr_track *track;
    SR_VEC(int64_t) durations;
} tally;

typedef struct summarizer {
    const sreel_trace *trace;
    sr_grouping grouping;
    bool is_exact;
    uint32_t *tally_of; /* by label; by thread, by track */
    SR_VEC(tally) tallies;
} summarizer;

static uint32_t intern_track_title(const sreel_trace *trace, const sr_track *track,
                                   sr_interner *titles)
{
    const sr_process *process = &trace->processes.items[track->process];
    char title[2 * SR_MAX_TITLE];
    sr_track_title(trace, track, title);
    char *end = strchr(title, '\0');
    end += sprintf(end, " (pid %" PRId64, process->pid);
    if (track->kind == SR_THREAD_TRACK && track->name && track->tid)
        end += sprintf(end, ", tid %" PRId64, track->tid);
    if (process->rank >= 0)
        end += sprintf(end, ", rank %" PRId64, process->rank);
    if (process->host != trace->processes.items[0].host) {
        sr_text host = sr_text_within(sr_string_text(trace, process->host).data, 100);
        end += sprintf(end, ", on %.*s", (int)host.size, host.data);
    }
    *end++ = ')';
    return sr_intern(titles, title, (size_t)(end - title));
}

static uint32_t intern_title(const summarizer *self, uint32_t index, sr_interner *titles)
{
    if (self->grouping == SR_BY_THREAD)
        return intern_track_title(self->trace, &self->trace->tracks.items[index], titles);
    sr_text title =
        (self->grouping == SR_BY_NAME ? sr_label_name : sr_label_category)(self->trace, index);
    return sr_intern(titles, title.data, title.size);
}

/** A tally for each title, with the title's number. */
static bool assign_tallies(summarizer *self, sr_interner *titles)
{
    const sreel_trace *trace = self->trace;
    size_t count = self->grouping == SR_BY_THREAD ? trace->tracks.count : trace->labels.count;
    self->tally_of = calloc(count + 1, sizeof *self->tally_of);
    bool ok = self->tally_of;
    if (ok && self->grouping == SR_BY_NAME && !self->is_exact)
        ok = sr_fold_names(trace, titles, self->tally_of);
    else
        for (uint32_t i = 0; ok && i < count; i++)
            ok = (self->tally_of[i] = intern_title(self, i, titles)) != SR_NONE;
    while (ok && self->tallies.count < sr_interner_count(titles))
        ok = SR_PUSH(&self->tallies, (tally){0});
    return ok;
}

static inline tally *tally_for(const summarizer *self, const sr_track *track, const sr_span *span)
{
    return &self->tallies
                .items[self->tally_of[self->grouping == SR_BY_THREAD ? track->base : span->label]];
}

static inline bool is_left_out(const summarizer *self, const sr_span *span)
{
    return span->role == SREEL_ROLE_PSEUDO && !self->is_exact;
}

static inline const sr_span *counted_parent(const summarizer *self, const sr_track *track,
                                            const sr_span *span)
{
    enum { DEEPEST_PSEUDO = 64 }; /* so that no file makes this quadratic */
    for (int steps = 0; span->parent != SR_NONE && steps < DEEPEST_PSEUDO; steps++) {
        span = &track->spans.items[span->parent];
        if (!is_left_out(self, span))
            return span->is_unfinished ? NULL : span;
    }
    return NULL;
}

static bool add_track(const summarizer *self, const sr_track *track, sr_summary *summary)
{
    uint64_t unfinished = 0;
    SR_EACH (span, &track->spans) {
        __builtin_prefetch(span + SR_SPANS_AHEAD);
        if (span->is_unfinished) {
            unfinished++;
            continue;
        }
        if (is_left_out(self, span))
            continue;
        tally *own = tally_for(self, track, span);
        if (!SR_PUSH(&own->durations, span->duration_ns))
            return false;
        own->total_ns += span->duration_ns;

        if (own->track != track || span->start_ns >= own->covered_until) {
            own->outermost_ns += span->duration_ns;
            own->covered_until = sr_span_end(span);
            own->track = track;
        }
        const sr_span *parent = counted_parent(self, track, span);
        if (parent)
            tally_for(self, track, parent)->in_children_ns += span->duration_ns;
    }
    summary->unfinished += unfinished;
    summary->spans += track->spans.count - unfinished;
    return true;
}

static int compare_rows(const void *left, const void *right)
{
    const sr_summary_row *a = left;
    const sr_summary_row *b = right;
    return a->outermost_ns != b->outermost_ns ? SR_COMPARE(b->outermost_ns, a->outermost_ns)
                                              : SR_COMPARE(a->title, b->title);
}

static bool make_rows(const summarizer *self, sr_summary *summary)
{
    bool ok = true;
    sr_int128 traced_ns = 0;
    SR_EACH (each, &self->tallies) {
        if (!ok || each->durations.count == 0)
            continue;
        sr_spread spread = sr_spread_of(each->durations.items, each->durations.count);
        sr_summary_row row = {
            .title = (uint32_t)(each - self->tallies.items),
            .count = each->durations.count,
            .total_ns =
                sr_saturate(self->grouping == SR_BY_NAME ? each->total_ns : each->outermost_ns),
            .self_ns = sr_saturate(each->total_ns - each->in_children_ns),
            .outermost_ns = sr_saturate(each->outermost_ns),
            .p50_ns = spread.p50,
            .p99_ns = spread.p99,
            .max_ns = spread.max};
        traced_ns += row.self_ns;
        ok = SR_PUSH(&summary->rows, row);
    }

    summary->traced_ns = sr_saturate(traced_ns);
    SR_SORT(&summary->rows, compare_rows);
    return ok;
}

sreel_status sr_summarize(const sreel_trace *trace, sr_grouping grouping, bool is_exact,
                          sr_summary *summary, sreel_error *error)
{
    summarizer self = {.trace = trace, .grouping = grouping, .is_exact = is_exact};
    *summary = (sr_summary){0};
    bool ok = assign_tallies(&self, &summary->titles);
    SR_EACH (track, &trace->tracks)
        ok = ok && add_track(&self, track, summary);
    ok = ok && make_rows(&self, summary);
    SR_EACH (each, &self.tallies)
        free(each->durations.items);
    free(self.tally_of);
    free(self.tallies.items);
    return ok ? SREEL_OK : sr_fail_memory(error);
}

void sr_summary_release(sr_summary *summary)
{
    free(summary->rows.items);
    sr_interner_release(&summary->titles);
}

const char *const sr_grouping_names[] = {
    [SR_BY_NAME] = "name", [SR_BY_CATEGORY] = "category", [SR_BY_THREAD] = "thread"};

bool sr_parse_grouping(const char *name, sr_grouping *grouping)
{
    for (*grouping = SR_BY_NAME; *grouping < SR_COUNTOF(sr_grouping_names); ++*grouping)
        if (strcmp(name, sr_grouping_names[*grouping]) == 0)
            return true;
    return false;
}
