#include "job/job_page.h"

#include "base/machine.h"

#include <errno.h>

enum {
    MOST_RANKS = 8,
    MOST_SHARDS = 16,
    MOST_SPANS = 10000000,
    BYTES_OF_A_SPAN = 512 /* with its args, amply */
};

typedef struct choice {
    sr_paths *files;
    SR_VEC(const sr_shard *) shards;
    size_t ranks;
    uint64_t spans, most_spans;
    bool ok;
} choice;

/** The first is taken whatever its size. */
static void offer(choice *self, const sr_shard *shard)
{
    if (!shard)
        return;
    const sr_digest *digest = &shard->digest;
    if (self->shards.count > 0 && (self->ranks + digest->rank_numbers.count > MOST_RANKS ||
                                   self->spans + digest->totals.spans > self->most_spans))
        return;
    SR_EACH (taken, &self->shards)
        if (*taken == shard)
            return;
    self->ranks += digest->rank_numbers.count;
    self->spans += digest->totals.spans;
    self->ok &= SR_PUSH(&self->shards, shard);
    SR_EACH (file, &shard->files)
        self->ok &= SR_PUSH(self->files, *file);
}

static const sr_shard *shard_of(const sr_job *job, int64_t rank)
{
    SR_EACH_REDUCED (shard, job)
        SR_EACH (number, &shard->digest.rank_numbers)
            if (*number == rank)
                return shard;
    return NULL;
}

bool sr_job_choose_shown_files(const sr_job *job, uint64_t max_bytes, sr_paths *files)
{
    uint64_t fit = (max_bytes ? max_bytes : sr_default_trace_memory()) / BYTES_OF_A_SPAN;
    choice self = {files, .most_spans = SR_MIN(fit, MOST_SPANS), .ok = true};
    SR_EACH (finding, &job->report->findings)
        offer(&self, shard_of(job, finding->rank));
    SR_EACH_REDUCED (shard, job)
        if (shard->digest.rank_numbers.count > 0)
            offer(&self, shard);
    /* Launchers and the like, which may be any number of files. */
    SR_EACH_REDUCED (shard, job)
        if (self.shards.count < MOST_SHARDS)
            offer(&self, shard);
    free(self.shards.items);
    return self.ok;
}

sreel_status sr_job_load_shown(const sr_job *job, const sr_paths *files, sr_load_options options,
                               sreel_trace **shown, sreel_error *error)
{
    options.skips_args = false;
    options.skips_unreadable = true;
    sreel_status status =
        sr_load((const char *const *)files->items, files->count, options, shown, error);
    if (status != SREEL_OK)
        return status;
    sr_trace_keep_window(*shown, job->trace->start_ns, SR_MAX_TIME);
    (*shown)->start_ns = job->trace->start_ns;
    (*shown)->end_ns = SR_MAX((*shown)->end_ns, job->trace->end_ns);
    return SREEL_OK;
}

void sr_job_put_html(sr_output *out, const sr_job *job, const sreel_trace *shown,
                     sr_page_source source)
{
    sr_scene scene;
    if (sr_scene_init(&scene, shown))
        sr_put_report_html_over(out, job->report, &scene, source);
    else
        sr_output_fail(out, ENOMEM);
    sr_scene_release(&scene);
}
