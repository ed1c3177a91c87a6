/**
 * Gives device time to the operators that launched it, and adds up the host's waits for devices.
 */
#include "analyze/figures/devices.h"

/* A copy may be done in two or three pieces. More than that from one call is a graph. */
enum { FEWEST_IN_GRAPH = 4 };

static bool names_an_operator(const sr_span *span)
{
    return span->role != SREEL_ROLE_STEP && span->role != SREEL_ROLE_PSEUDO;
}

static void attribute(sr_scene *scene, sr_devices *devices, const sr_work *work,
                      sr_host_mark *const *marks)
{
    const sreel_trace *trace = scene->trace;
    sr_span_ref owner = work->launch;
    sr_op_kind kind = SR_NO_LAUNCH;
    if (owner.track != SR_NONE) {
        sr_span_ref op = sr_op_around(trace, owner);
        if (op.index != owner.index && marks[owner.track][owner.index].launched >= FEWEST_IN_GRAPH)
            kind = SR_GRAPH_LAUNCH;
        else
            kind = op.track != SR_NONE && names_an_operator(sr_span_at(trace, op)) ? SR_OPERATOR
                                                                                   : SR_BARE_CALL;
        owner = kind == SR_OPERATOR ? op : owner;
    }
    uint32_t name = kind == SR_NO_LAUNCH ? SR_NONE : sr_name_of(scene, sr_span_at(trace, owner));
    sr_tally *tally = sr_tally_of(scene, &devices->ops, name, kind);
    tally->events++;
    sr_add(&tally->total_ns, sr_length(work->time));
    if (kind != SR_NO_LAUNCH && !marks[owner.track][owner.index].is_counted) {
        marks[owner.track][owner.index].is_counted = true;
        tally->calls++;
    }
}

static void add_call(sr_tally *tally, sr_interval time)
{
    tally->calls++;
    sr_add(&tally->total_ns, sr_length(time));
}

static void add_kernels(sr_scene *scene, sr_interval steady, sr_devices *devices,
                        const sr_spans *spans)
{
    for (uint32_t i = 0; i < spans->count; i++) {
        sreel_role role = sr_work_role(spans, i);
        if (role != SREEL_ROLE_NONE)
            add_call(
                sr_tally_of(scene, &devices->kernels, sr_name_of(scene, &spans->items[i]), role),
                sr_overlap(sr_span_interval(&spans->items[i]), steady));
    }
}

sr_tally *sr_sync_tally(sr_scene *scene, sr_tallies *syncs, sr_span_ref call)
{
    const sr_span *span = sr_span_at(scene->trace, call);
    const sr_span *parent = span->parent == SR_NONE
                                ? NULL
                                : sr_span_at(scene->trace, (sr_span_ref){call.track, span->parent});
    return sr_tally_of(scene, syncs, sr_name_of(scene, span),
                       parent && names_an_operator(parent) ? sr_name_of(scene, parent) : SR_NONE);
}

static void add_syncs(sr_scene *scene, sr_devices *devices, uint32_t track,
                      const sr_host_mark *marks)
{
    const sreel_trace *trace = scene->trace;
    const sr_spans *spans = &trace->tracks.items[track].spans;
    int64_t waited_until_ns = INT64_MIN; /* the runtime's call has the driver's inside it */
    for (uint32_t i = 0; i < spans->count; i++) {
        const sr_span *span = &spans->items[i];
        devices->launch_calls += span->role == SREEL_ROLE_LAUNCH;
        if (!sr_waits_for_device(span, marks[i]) || span->start_ns < waited_until_ns)
            continue;
        waited_until_ns = sr_span_end(span);
        add_call(sr_sync_tally(scene, &devices->syncs, (sr_span_ref){track, i}),
                 sr_span_interval(span));
    }
}

void sr_attribute_work(sr_scene *scene, const sr_steps *steps, sr_devices *devices,
                       sr_host_mark *const *marks)
{
    const sreel_trace *trace = scene->trace;
    SR_EACH (device, &devices->all)
        SR_EACH (work, &device->work)
            attribute(scene, devices, work, marks);
    for (uint32_t t = 0; t < trace->tracks.count; t++) {
        if (trace->tracks.items[t].kind == SR_STREAM_TRACK)
            add_kernels(scene, sr_steady_window(scene, steps, t), devices,
                        &trace->tracks.items[t].spans);
        else
            add_syncs(scene, devices, t, marks[t]);
    }
    sr_rank_tallies(&devices->ops);
    sr_rank_tallies(&devices->kernels);
    sr_rank_tallies(&devices->syncs);
}
