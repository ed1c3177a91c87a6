#include "job/step_table.h"

const char *const sr_step_column_names[SR_STEP_COLUMNS] = {
    "rank",
    "pid",
    "step",
    "name",
    "start_ns",
    "duration_ns",
    "steady",
    "input_wait_ns",
    "comm_ns",
    "late_ns",
    "compute_ns",
    "exposed_comm_ns",
    "exposed_memcpy_ns",
};

static const sr_rank *rank_of(const sr_job *job, const sr_step_row *step)
{
    SR_EACH (rank, &job->report->figures.ranks.all)
        if (sr_is_own_step(step, rank->number, rank->pid))
            return rank;
    return NULL;
}

bool sr_job_tabulate_steps(const sr_job *job, sr_step_table *table)
{
    SR_EACH_REDUCED (shard, job)
        table->rows += shard->digest.steps.count;
    table->cells = calloc(table->rows + 1, SR_STEP_COLUMNS * sizeof *table->cells);
    size_t row = 0;
    const sr_rank *rank = NULL;
    SR_EACH_REDUCED (shard, job)
        SR_EACH (step, &shard->digest.steps) {
            sr_text text = sr_interned(&shard->digest.strings, step->name);
            uint32_t name = sr_intern(&table->names, text.data, text.size);
            if (!table->cells || name == SR_NONE)
                return false;
            rank = step->index == 0 ? rank_of(job, step) : rank;
            int64_t cells[SR_STEP_COLUMNS] = {
                step->rank,
                step->pid,
                step->index,
                name,
                step->time.start_ns - job->trace->start_ns,
                sr_length(step->time),
                step->is_steady,
                step->input_wait_ns,
                step->comm_ns,
                rank ? sr_covered(&rank->late, step->time) : 0,
                step->compute_ns,
                step->exposed_comm_ns,
                step->exposed_copy_ns,
            };
            for (size_t column = 0; column < SR_STEP_COLUMNS; column++)
                table->cells[column * table->rows + row] = cells[column];
            row++;
        }
    return table->cells;
}

void sr_step_table_release(sr_step_table *table)
{
    free(table->cells);
    sr_interner_release(&table->names);
}
