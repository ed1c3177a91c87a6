/** Which rules judge a rank and which the job, and how the ranks' findings become the job's. */
#ifndef SR_JOB_FINDINGS_H
#define SR_JOB_FINDINGS_H

#include "job/job.h"

/** Applies the rules that need a rank's spans. */
sreel_status sr_judge_rank(sreel_report *report, sreel_error *error);

/** Applies the others to the merged figures, takes the ranks' findings, and reaches the verdict. */
sreel_status sr_judge_job(sr_job *job, sreel_error *error);

#endif
