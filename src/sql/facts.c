#include "sql/facts.h"

typedef struct linked_span {
    int64_t link;
    int64_t start_ns;
    uint32_t id;
    bool is_on_device;
} linked_span;

typedef SR_VEC(linked_span) linked_spans;

/** Puts the launch first among the spans of its link. */
static int compare_linked(const void *left, const void *right)
{
    const linked_span *a = left;
    const linked_span *b = right;
    if (a->link != b->link)
        return SR_COMPARE(a->link, b->link);
    if (a->is_on_device != b->is_on_device)
        return SR_COMPARE(a->is_on_device, b->is_on_device);
    return a->start_ns != b->start_ns ? SR_COMPARE(a->start_ns, b->start_ns)
                                      : SR_COMPARE(a->id, b->id);
}

static void find_launches(sr_facts *facts, linked_spans *linked)
{
    SR_SORT(linked, compare_linked);
    const linked_span *first = linked->items;
    SR_EACH (span, linked) {
        if (span->link != first->link)
            first = span;
        if (span->is_on_device && !first->is_on_device)
            facts->spans[span->id].launch = first->id;
    }
}

static bool gather_spans(sr_facts *facts, const sr_track *track, uint32_t first_id,
                         linked_spans *linked)
{
    sr_span_facts *known = facts->spans + first_id;
    for (uint32_t i = 0; i < track->spans.count; i++) {
        const sr_span *span = &track->spans.items[i];
        known[i] = (sr_span_facts){.self_ns = span->duration_ns, .launch = SR_NONE};
        if (span->parent != SR_NONE) {
            known[i].depth = known[span->parent].depth + 1;
            known[span->parent].self_ns -= span->is_unfinished ? 0 : span->duration_ns;
        }
        SR_EACH_ARG (arg, facts->trace, span->args)
            if (arg->key == facts->link_key && arg->type == SR_VALUE_INT &&
                !SR_PUSH(linked, (linked_span){arg->value.integer, span->start_ns, first_id + i,
                                               track->kind == SR_STREAM_TRACK}))
                return false;
    }
    return true;
}

bool sr_facts_gather(sr_facts *facts, const sreel_trace *trace)
{
    size_t span_count = 0;
    SR_EACH (track, &trace->tracks)
        span_count += track->spans.count;
    *facts = (sr_facts){
        .trace = trace,
        .link_key = sr_interner_find(&trace->strings, SR_KEY_LINK, strlen(SR_KEY_LINK)),
        .spans = span_count < SR_NONE ? calloc(span_count + 1, sizeof *facts->spans) : NULL,
        .tracks = calloc(trace->tracks.count + 1, sizeof *facts->tracks)};

    linked_spans linked = {0};
    bool ok = facts->spans && facts->tracks;
    for (uint32_t i = 0, first_id = 0; ok && i < trace->tracks.count; i++) {
        const sr_track *track = &trace->tracks.items[i];
        char title[SR_MAX_TITLE];
        sr_track_title(trace, track, title);
        facts->tracks[i] =
            (sr_track_facts){first_id, sr_intern(&facts->titles, title, strlen(title))};
        ok = facts->tracks[i].title != SR_NONE && gather_spans(facts, track, first_id, &linked);
        first_id += (uint32_t)track->spans.count;
    }
    if (ok)
        find_launches(facts, &linked);
    free(linked.items);
    return ok;
}

void sr_facts_release(sr_facts *facts)
{
    free(facts->spans);
    free(facts->tracks);
    sr_interner_release(&facts->titles);
}
