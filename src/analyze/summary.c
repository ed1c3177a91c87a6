#include "analyze/summary.h"

#include "analyze/select.h"
#include "base/error.h"

typedef struct tally {
    sr_int128 total_ns, in_children_ns, outermost_ns;
    int64_t max_ns;
    int64_t covered_until; /* by the last outermost span, on `track` */
    const sr_track *track;
    size_t count;
    size_t next_duration; /* its place in the array of all durations */
    uint32_t key;
} tally;

typedef struct summarizer {
    const sreel_trace *trace;
    sr_grouping grouping;
    uint32_t *tally_of; /* by label; by thread, by track */
    SR_VEC(tally) tallies;
} summarizer;

static bool assign_tallies(summarizer *self)
{
    const sreel_trace *trace = self->trace;
    size_t count = self->grouping == SR_BY_THREAD ? trace->tracks.count : trace->labels.count;
    sr_interner keys = {0};
    self->tally_of = calloc(count + 1, sizeof *self->tally_of);
    bool ok = self->tally_of;
    for (size_t i = 0; ok && i < count; i++) {
        uint32_t key = self->grouping == SR_BY_THREAD ? trace->tracks.items[i].base
                       : self->grouping == SR_BY_NAME ? trace->labels.items[i].name
                                                      : trace->labels.items[i].category;
        self->tally_of[i] = sr_intern(&keys, &key, sizeof key);
        ok = self->tally_of[i] < self->tallies.count ||
             (self->tally_of[i] != SR_NONE && SR_PUSH(&self->tallies, (tally){.key = key}));
    }
    sr_interner_release(&keys);
    return ok;
}

static inline tally *tally_for(const summarizer *self, const sr_track *track, const sr_span *span)
{
    return &self->tallies
                .items[self->tally_of[self->grouping == SR_BY_THREAD ? track->base : span->label]];
}

static void add_track(const summarizer *self, const sr_track *track, sr_summary *summary)
{
    uint64_t unfinished = 0;
    SR_EACH (span, &track->spans) {
        if (span->is_unfinished) {
            unfinished++;
            continue;
        }
        tally *own = tally_for(self, track, span);
        own->count++;
        own->total_ns += span->duration_ns;
        own->max_ns = SR_MAX(own->max_ns, span->duration_ns);
        if (own->track != track || span->start_ns >= own->covered_until) {
            own->outermost_ns += span->duration_ns;
            own->covered_until = sr_span_end(span);
            own->track = track;
        }
        if (span->parent != SR_NONE && !track->spans.items[span->parent].is_unfinished)
            tally_for(self, track, &track->spans.items[span->parent])->in_children_ns +=
                span->duration_ns;
    }
    summary->unfinished += unfinished;
    summary->spans += track->spans.count - unfinished;
}

/** All durations, each tally's together. Leaves `next_duration` at the end of each tally's. */
static int64_t *gather_durations(const summarizer *self, size_t span_count)
{
    int64_t *durations = sr_allocate_large(span_count + 1, sizeof *durations);
    if (!durations)
        return NULL;
    size_t start = 0;
    SR_EACH (each, &self->tallies) {
        each->next_duration = start;
        start += each->count;
    }
    SR_EACH (track, &self->trace->tracks)
        SR_EACH (span, &track->spans)
            if (!span->is_unfinished)
                durations[tally_for(self, track, span)->next_duration++] = span->duration_ns;
    return durations;
}

static int compare_rows(const void *left, const void *right)
{
    const sr_summary_row *a = left;
    const sr_summary_row *b = right;
    return a->outermost_ns != b->outermost_ns ? SR_COMPARE(b->outermost_ns, a->outermost_ns)
                                              : SR_COMPARE(a->key, b->key);
}

static bool make_rows(const summarizer *self, sr_summary *summary)
{
    int64_t *durations = gather_durations(self, summary->spans);
    bool ok = durations;
    sr_int128 traced_ns = 0;
    SR_EACH (each, &self->tallies) {
        if (!ok || each->count == 0)
            continue;
        int64_t *own = durations + each->next_duration - each->count;
        sr_summary_row row = {.key = each->key,
                              .count = each->count,
                              .total_ns = sr_saturate(each->total_ns),
                              .self_ns = sr_saturate(each->total_ns - each->in_children_ns),
                              .outermost_ns = sr_saturate(each->outermost_ns),
                              .max_ns = each->max_ns};
        row.p50_ns = sr_percentile(own, each->count, 50);
        row.p99_ns = sr_percentile(own, each->count, 99);
        traced_ns += row.self_ns;
        ok = SR_PUSH(&summary->rows, row);
    }
    free(durations);
    summary->traced_ns = sr_saturate(traced_ns);
    SR_SORT(&summary->rows, compare_rows);
    return ok;
}

sreel_status sr_summarize(const sreel_trace *trace, sr_grouping grouping, sr_summary *summary,
                          sreel_error *error)
{
    summarizer self = {.trace = trace, .grouping = grouping};
    *summary = (sr_summary){0};
    bool ok = assign_tallies(&self);
    if (ok) {
        SR_EACH (track, &trace->tracks)
            add_track(&self, track, summary);
        ok = make_rows(&self, summary);
    }
    free(self.tally_of);
    free(self.tallies.items);
    return ok ? SREEL_OK : sr_fail_memory(error);
}
