/**
 * What a rank reduces to: its figures and its own findings, as plain rows that point into nothing.
 * Strings are numbers in `strings`, and times are the trace's own. It lacks the figures that are
 * read only by the rules that judge a rank, such as disk waits and a graph's share of the run.
 */
#ifndef SR_JOB_DIGEST_H
#define SR_JOB_DIGEST_H

#include "analyze/figures/figures.h"
#include "read/load.h"

/** Other rows name a process by its place among these. */
typedef struct sr_process_row {
    sr_string name, host;
    int64_t rank, pid;
} sr_process_row;

/** A step, and what its rank did meanwhile. The times of several devices are added up. */
typedef struct sr_step_row {
    int64_t rank, pid;
    int64_t index; /* among its process's */
    uint32_t process;
    sr_string name;
    bool is_steady;
    sr_interval time;
    int64_t input_wait_ns, comm_ns;
    int64_t compute_ns, exposed_comm_ns, exposed_copy_ns;
} sr_step_row;

/** Where there are no ranks, a process stands for one. */
static inline bool sr_is_own_step(const sr_step_row *step, int64_t rank, int64_t pid)
{
    return step->rank >= 0 && rank >= 0 ? step->rank == rank : step->pid == pid;
}

typedef struct sr_device_row {
    uint32_t id;
    sr_string host;
    int64_t rank, pid;
    sr_device_times whole, steady;
    int64_t median_kernel_ns;
    uint64_t gap_count;
    sr_gap longest_gaps[SR_LONGEST_GAPS];
} sr_device_row;

typedef struct sr_rank_row {
    int64_t number, pid;
    sr_interval window;
    uint64_t collectives; /* they follow those of the row before */
} sr_rank_row;

typedef struct sr_stage_row {
    sr_string name;
    sr_string pool; /* the name of its first stage */
    int64_t first_ns, items, work_ns;
    sr_spread span_ns;
    bool has_own_spans;
    int64_t workers, threads, busy_ns, starved_ns, blocked_ns; /* of the pool */
} sr_stage_row;

typedef struct sr_queue_row {
    sr_string name, taker;
    int64_t capacity;
    double mean_depth, occupancy, full_share;
} sr_queue_row;

typedef struct sr_unfinished_row {
    sr_string thread, name;
    uint32_t process;
    sr_interval time;
} sr_unfinished_row;

typedef struct sr_finding_row {
    sr_string rule, subject, message, advice;
    int64_t rank;
    double max_speedup;
    sr_interval time;
    uint64_t first_evidence, evidence_count;
} sr_finding_row;

typedef struct sr_evidence_row {
    sr_string name;
    double value;
} sr_evidence_row;

typedef struct sr_doubt_row {
    sr_string kind, message, caution;
    uint64_t count;
} sr_doubt_row;

typedef struct sr_digest_totals {
    sr_interval time; /* SR_NO_INTERVAL if there is no event */
    sr_clock_kind clock;
    bool has_work_of_no_rank;
    int64_t expected_ranks;
    uint64_t spans, launch_calls;
    sr_unfinished_row longest_unfinished;
    sr_string step_name, verdict_of_threads;
    double speedup_of_threads;
    uint64_t steps, warm_up_steps;
    int64_t step_ns, input_wait_ns, warm_up_ns;
    bool has_marks, has_inferred_stages;
    sr_interval pipeline_window;
    sr_items items;
    sr_decoding decoding;
} sr_digest_totals;

#define SR_DIGEST_TABLES(X)                                                                        \
    X(int64_t, rank_numbers) /* of all its processes, once each */                                 \
    X(sr_process_row, processes)                                                                   \
    X(sr_process_peaks, peaks)                                                                     \
    X(sr_rank_row, ranks)                                                                          \
    X(sr_collective, collectives) /* of the warm-up too, which ends when the job's does */         \
    X(sr_step_row, steps)                                                                          \
    X(sr_device_row, devices)                                                                      \
    X(sr_tally, ops)                                                                               \
    X(sr_tally, kernels)                                                                           \
    X(sr_tally, syncs)                                                                             \
    X(sr_stage_row, stages)                                                                        \
    X(sr_queue_row, queues)                                                                        \
    X(sr_node, nodes)                                                                              \
    X(sr_interval, holes)                                                                          \
    X(sr_unfinished_row, open_at_end)                                                              \
    X(sr_finding_row, findings)                                                                    \
    X(sr_evidence_row, evidence)                                                                   \
    X(sr_problem, problems)                                                                        \
    X(sr_doubt_row, doubts)

/** A zeroed one is empty. */
typedef struct sr_digest {
    sr_digest_totals totals;
    sr_interner strings; /* 0 is "" */
#define SR_DECLARE(type, table) SR_VEC(type) table;
    SR_DIGEST_TABLES(SR_DECLARE)
#undef SR_DECLARE
} sr_digest;

static inline const char *sr_digest_string(const sr_digest *digest, sr_string string)
{
    return sr_interned(&digest->strings, string).data;
}

/**
 * Loads files as one trace, reduces it, and frees it. `is_whole_job` if no rank is elsewhere.
 * On failure `digest` stays empty.
 */
sreel_status sr_digest_files(const sr_paths *files, sr_load_options options, bool is_whole_job,
                             sr_digest *digest, sreel_error *error);

/** Leaves it empty. */
void sr_digest_release(sr_digest *digest);

/** step_rows.c: `ranks` are those of sr_reduce_ranks(). The names are the trace's strings. */
void sr_add_step_rows(sr_scene *scene, const sr_figures *figures, const sr_ranks *ranks,
                      sr_digest *digest);

/* digest_bytes.c: for the way between two processes of one version, and never for a file. */

/** False when memory runs out. */
bool sr_digest_pack(const sr_digest *digest, sr_bytes *bytes);

sreel_status sr_digest_unpack(sr_text bytes, sr_digest *digest, sreel_error *error);

#endif
