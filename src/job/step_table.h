/** A row for each step of each rank of a job. */
#ifndef SR_JOB_STEP_TABLE_H
#define SR_JOB_STEP_TABLE_H

#include "job/job.h"

enum { SR_STEP_COLUMNS = 13 };

extern const char *const sr_step_column_names[SR_STEP_COLUMNS];

typedef struct sr_step_table {
    size_t rows;
    int64_t *cells;    /* a column after another */
    sr_interner names; /* that the column "name" has the numbers of */
} sr_step_table;

/**
 * The job must be merged, and `table` zeroed. False when memory runs out; release it either way.
 */
bool sr_job_tabulate_steps(const sr_job *job, sr_step_table *table);

void sr_step_table_release(sr_step_table *table);

#endif
