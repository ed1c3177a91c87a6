#include "analyze/figures/scene.h"

#include "analyze/fold.h"

void *sr_scene_array(sr_scene *scene, size_t count, size_t item_size)
{
    void *array = calloc(count + 1, item_size);
    sr_scene_check(scene, array);
    return array;
}

static bool find_holes(sr_scene *scene)
{
    const sreel_trace *trace = scene->trace;
    sr_label pause = {sr_find_string(trace, SR_PAUSE), sr_find_string(trace, SR_OWN_CATEGORY)};
    sr_label cutoff = {sr_find_string(trace, SR_CUTOFF), pause.category};
    bool ok = true;
    SR_EACH (part, &trace->left_out)
        ok = ok && sr_cover_add(&scene->holes, *part);
    if (pause.name != SR_NONE && pause.category != SR_NONE)
        SR_EACH (track, &trace->tracks)
            SR_EACH (span, &track->spans)
                if (span->role == SREEL_ROLE_PSEUDO &&
                    memcmp(&trace->labels.items[span->label], &pause, sizeof pause) == 0)
                    ok = ok && sr_cover_add(&scene->holes, sr_span_interval(span));
    if (cutoff.name != SR_NONE && cutoff.category != SR_NONE)
        SR_EACH (track, &trace->tracks)
            SR_EACH (instant, &track->instants)
                if (memcmp(&trace->labels.items[instant->label], &cutoff, sizeof cutoff) == 0)
                    ok = ok && sr_cover_add(&scene->holes,
                                            (sr_interval){trace->start_ns, instant->time_ns});
    return ok && sr_cover_seal(&scene->holes);
}

bool sr_scene_init(sr_scene *scene, const sreel_trace *trace)
{
    *scene = (sr_scene){.trace = trace};
    scene->name_of = sr_scene_array(scene, trace->labels.count, sizeof *scene->name_of);
    return sr_scene_check(
        scene, scene->name_of && sr_surroundings_init(&scene->surroundings, trace) &&
                   sr_fold_names(trace, &scene->names, scene->name_of) && find_holes(scene));
}

void sr_scene_release(sr_scene *scene)
{
    sr_surroundings_release(&scene->surroundings);
    sr_interner_release(&scene->names);
    sr_cover_release(&scene->holes);
    free(scene->name_of);
}
