#include "analyze/figures/figures.h"

/** What one thread does in turn, inside steps or to feed a device, other figures tell better. */
static bool is_only_a_loop(const sr_figures *figures)
{
    return !figures->pipeline.has_marks &&
           (figures->graph.nodes.count > 0 ||
            (figures->pipeline.pools.count < 2 &&
             (figures->steps.count > 0 || figures->devices.launch_calls > 0)));
}

static void find_open_at_end(sr_scene *scene, sr_figures *figures)
{
    for (uint32_t t = 0; t < scene->trace->tracks.count; t++) {
        const sr_track *track = &scene->trace->tracks.items[t];
        uint32_t index = track->kind == SR_THREAD_TRACK && track->spans.count > 0
                             ? (uint32_t)track->spans.count - 1
                             : SR_NONE;
        while (index != SR_NONE &&
               !sr_span_is_open_at_end(scene->trace, &track->spans.items[index]))
            index = track->spans.items[index].parent;
        if (index != SR_NONE)
            SR_SCENE_PUSH(scene, &figures->open_at_end, (sr_span_ref){t, index});
    }
}

void sr_find_figures(sr_scene *scene, sr_figures *figures)
{
    sr_find_steps(scene, &figures->steps);
    if (scene->out_of_memory)
        return;
    sr_find_devices(scene, &figures->steps, &figures->devices);
    figures->decoding = sr_find_decoding(scene);
    sr_find_graph(scene, &figures->devices, &figures->graph);
    sr_find_pipeline(scene, figures->steps.steady_from_ns, &figures->pipeline);
    if (is_only_a_loop(figures))
        sr_pipeline_release(&figures->pipeline);
    sr_find_queues(scene, &figures->pipeline, &figures->queues);
    figures->items = sr_find_items(scene);
    sr_reduce_ranks(scene, figures->steps.steady_from_ns, &figures->ranks);
    sr_scene_check(scene, sr_match_collectives(&figures->ranks));
    find_open_at_end(scene, figures);
}

void sr_figures_release(const sr_scene *scene, sr_figures *figures)
{
    sr_steps_release(scene, &figures->steps);
    sr_devices_release(&figures->devices);
    sr_graph_release(&figures->graph);
    sr_pipeline_release(&figures->pipeline);
    free(figures->queues.items);
    sr_ranks_release(&figures->ranks);
    free(figures->open_at_end.items);
}
