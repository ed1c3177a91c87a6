/** Cuts what a rank waited for, and what its devices did, at the edges of its steps. */
#include "job/digest.h"

/** Rows of one process. */
typedef struct steps_of_process {
    sr_step_row *items;
    size_t count;
} steps_of_process;

static void add_device(sr_scene *scene, const sr_device *device, steps_of_process rows)
{
    sr_cover compute = {0};
    sr_cover either = {0};
    SR_EACH (work, &device->work) {
        sreel_role role =
            sr_work_role(&scene->trace->tracks.items[work->span.track].spans, work->span.index);
        if (role == SREEL_ROLE_KERNEL)
            sr_scene_check(scene, sr_cover_add(&compute, work->time));
        if (role != SREEL_ROLE_COPY)
            sr_scene_check(scene, sr_cover_add(&either, work->time));
    }
    if (sr_scene_check(scene, sr_cover_seal(&compute) && sr_cover_seal(&either)))
        SR_EACH (row, &rows) {
            int64_t compute_ns = sr_covered(&compute, row->time);
            int64_t either_ns = sr_covered(&either, row->time);
            sr_add(&row->compute_ns, compute_ns);
            sr_add(&row->exposed_comm_ns, either_ns - compute_ns);
            sr_add(&row->exposed_copy_ns, sr_covered(&device->busy, row->time) - either_ns);
        }
    sr_cover_release(&compute);
    sr_cover_release(&either);
}

static void add_collectives(sr_scene *scene, const sr_rank *rank, steps_of_process rows)
{
    sr_cover comm = {0};
    SR_EACH (collective, &rank->collectives)
        sr_scene_check(scene, sr_cover_add(&comm, collective->time));
    if (sr_scene_check(scene, sr_cover_seal(&comm)))
        SR_EACH (row, &rows)
            sr_add(&row->comm_ns, sr_covered(&comm, row->time));
    sr_cover_release(&comm);
}

void sr_add_step_rows(sr_scene *scene, const sr_figures *figures, const sr_ranks *ranks,
                      sr_digest *digest)
{
    const sreel_trace *trace = scene->trace;
    const sr_steps *steps = &figures->steps;
    if (!sr_scene_check(scene, SR_RESERVE(&digest->steps, steps->series.count)))
        return;
    steps_of_process rows = {digest->steps.items, 0};
    SR_EACH (step, &steps->series) {
        const sr_process *process = &trace->processes.items[step->process];
        const sr_cover *waits = &steps->input_waits[trace->tracks.items[step->span.track].base];
        digest->steps.items[digest->steps.count++] =
            (sr_step_row){.rank = SR_MAX(process->rank, SR_NO_RANK),
                          .pid = process->pid,
                          .process = step->process,
                          .index = (int64_t)rows.count++,
                          .name = trace->labels.items[sr_span_at(trace, step->span)->label].name,
                          .is_steady = step->is_steady,
                          .time = step->time,
                          .input_wait_ns = sr_covered(waits, step->time)};
        if (step < &SR_LAST(&steps->series) && step[1].process == step->process)
            continue;
        SR_EACH (device, &figures->devices.all)
            if (sr_is_own_step(rows.items, device->rank, device->pid))
                add_device(scene, device, rows);
        SR_EACH (rank, &ranks->all)
            if (sr_is_own_step(rows.items, rank->number, rank->pid))
                add_collectives(scene, rank, rows);
        rows = (steps_of_process){rows.items + rows.count, 0};
    }
}
