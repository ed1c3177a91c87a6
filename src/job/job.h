/**
 * A job of many ranks, reported without ever being in memory as a whole. Its files are dealt into
 * shards, which are reduced to digests, here or on other machines, and the digests are merged.
 *
 * The dealing is a guess from the files' first bytes. A digest tells what its shard really held,
 * and shards that turn out to belong together are joined and reduced again.
 */
#ifndef SR_JOB_JOB_H
#define SR_JOB_JOB_H

#include "analyze/report.h"
#include "job/digest.h"

typedef enum sr_shard_state { SR_PENDING, SR_REDUCED, SR_UNREADABLE } sr_shard_state;

/** Files that are loaded as one trace: as a rule, those of one rank. */
typedef struct sr_shard {
    sr_paths files;
    sr_shard_state state;
    sr_digest digest;
    sreel_error failure;
} sr_shard;

/** A zeroed one is empty. */
typedef struct sr_job {
    SR_VEC(sr_shard) shards;
    /* What merging makes. The trace has the problems, and no spans but the unfinished. */
    sreel_trace *trace;
    sreel_report *report;
} sr_job;

/** `ranks` has what sr_peek_rank() says of each file. False when memory runs out. */
bool sr_job_deal(sr_job *job, const sr_paths *files, const int64_t *ranks);

/** Joins the shards that must be read together, which are then pending. False as above. */
bool sr_job_regroup(sr_job *job);

size_t sr_job_count(const sr_job *job, sr_shard_state state);

/** Whether its shard is alone, but for any that cannot be read. */
static inline bool sr_job_is_one_trace(const sr_job *job)
{
    return job->shards.count - sr_job_count(job, SR_UNREADABLE) < 2;
}

/** merge.c: makes the report. No shard may be pending. Fails if none could be read. */
sreel_status sr_job_merge(sr_job *job, sreel_error *error);

/**
 * threads.c: all of the above, on this machine's cores, within `options.max_bytes`. The report
 * stays NULL if the files are not several ranks that can be read apart.
 * @param[out] has_ranks Whether any file was seen to have one.
 */
sreel_status sr_job_run(sr_job *job, const sr_paths *files, sr_load_options options,
                        bool *has_ranks, sreel_error *error);

void sr_job_release(sr_job *job);

/** Loops over the shards that have a digest. */
#define SR_EACH_REDUCED(shard, job)                                                                \
    SR_EACH (shard, &(job)->shards)                                                                \
        if (shard->state != SR_REDUCED) {                                                          \
        } else

#endif
