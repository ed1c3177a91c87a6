#include "job/findings.h"

#include "analyze/rules/rules.h"
#include "base/error.h"

enum { MOST_SUBJECTS = 8 }; /* of one rule */

/** These read only figures that can be merged. Any other rule, a new one too, judges each rank. */
static bool judges_job(const sreel_rule *rule)
{
    return rule == &sr_exposed_copies_rule || rule == &sr_straggler_rule ||
           rule == &sr_exposed_communication_rule || rule == &sr_trust_rule;
}

sreel_status sr_judge_rank(sreel_report *report, sreel_error *error)
{
    sreel_status status = SREEL_OK;
    for (const sreel_rule *const *rule = sr_rules; *rule && status == SREEL_OK; rule++)
        if (!judges_job(*rule))
            status = sr_apply_rule(report, *rule, error);
    return status;
}

/** The worst of the like findings of several ranks. */
typedef struct witness {
    const sr_digest *digest;
    const sr_finding_row *row;
    double max_speedup;
    size_t ranks;             /* that have one like it */
    const sr_digest *counted; /* the last of those */
} witness;

typedef struct gathering {
    const sr_job *job;
    const sreel_rule *rule;
    size_t rank_count;
    int64_t longest_ns; /* of the digests */
} gathering;

static const char *name_rank_in(sreel_report *report, const char *message, int64_t rank)
{
    if (strstr(message, sr_say(report, " of rank %" PRId64, rank)))
        return message;
    int size = (int)strlen(message);
    size -= message[size - 1] == '.';
    return sr_say(report, "%.*s (on rank %" PRId64 ").", size, message, rank);
}

static void tell(sreel_report *report, const gathering *self, witness worst)
{
    const sr_digest *digest = worst.digest;
    const sr_finding_row *row = worst.row;
    const char *message = sr_digest_string(digest, row->message);
    sreel_evidence *evidence =
        sr_scene_array(&report->scene, row->evidence_count + 2, sizeof *evidence);
    if (!evidence)
        return;
    size_t count = 0;
    for (; count < row->evidence_count; count++) {
        const sr_evidence_row *own = &digest->evidence.items[row->first_evidence + count];
        evidence[count] = (sreel_evidence){sr_digest_string(digest, own->name), own->value};
    }
    int64_t rank = row->rank;
    if (digest->rank_numbers.count == 1 && self->rank_count > 1) {
        rank = digest->rank_numbers.items[0];
        evidence[count++] = (sreel_evidence){"worst_rank", (double)rank};
        evidence[count++] = (sreel_evidence){"ranks_affected", (double)worst.ranks};
        if (worst.ranks < self->rank_count)
            message = name_rank_in(report, message, rank);
    }
    SR_FIND_ON_RANK(report, rank, row->time, .subject = sr_digest_string(digest, row->subject),
                    .message = message, .advice = sr_digest_string(digest, row->advice),
                    .max_speedup = worst.max_speedup, .evidence = evidence,
                    .evidence_count = count);
    free(evidence);
}

static bool is_of_rule(const gathering *self, const sr_digest *digest, const sr_finding_row *row)
{
    return strcmp(sr_digest_string(digest, row->rule), self->rule->id) == 0;
}

static bool has_device(const sr_digest *digest, const sr_device *device)
{
    SR_EACH (row, &digest->devices)
        if (row->rank == device->rank)
            return true;
    return false;
}

/** The worst device's rank has the words; but the gain is limited by the others' compute. */
static void gather_of_devices(sreel_report *report, void *context)
{
    const gathering *self = context;
    sr_device_cost cost = sr_cost_to_devices(
        report, self->rule == &sr_host_bound_rule ? sr_late_launch_ns : sr_stalled_ns);
    if (cost.gain < SR_WORTHWHILE_GAIN)
        return;
    witness worst = {.max_speedup = cost.gain};
    SR_EACH_REDUCED (shard, self->job)
        SR_EACH (row, &shard->digest.findings) {
            if (!is_of_rule(self, &shard->digest, row))
                continue;
            worst.ranks++;
            if (has_device(&shard->digest, cost.worst)) {
                worst.digest = &shard->digest;
                worst.row = row;
            }
        }
    if (worst.row)
        tell(report, self, worst);
}

static int compare_witnesses(const void *left, const void *right)
{
    const witness *a = left;
    const witness *b = right;
    if (a->max_speedup != b->max_speedup)
        return SR_COMPARE(b->max_speedup, a->max_speedup);
    return a->digest != b->digest ? SR_COMPARE(a->digest, b->digest) : SR_COMPARE(a->row, b->row);
}

/** A launcher, say, gains the job no more than the time that it would save itself. */
static double gain_to_job(const gathering *self, const sr_digest *digest, const sr_finding_row *row)
{
    if (digest->rank_numbers.count > 0 || row->max_speedup <= 0)
        return row->max_speedup;
    return sr_gain((1 - 1 / row->max_speedup) *
                   sr_part(sr_length(digest->totals.time), self->longest_ns));
}

/** Ranks move in step, so for each subject the rank that would gain most sets the pace. */
static void gather_by_subject(sreel_report *report, void *context)
{
    const gathering *self = context;
    sr_interner subjects = {0};
    SR_VEC(witness) all = {0};
    SR_EACH_REDUCED (shard, self->job)
        SR_EACH (row, &shard->digest.findings) {
            if (!is_of_rule(self, &shard->digest, row))
                continue;
            double gain = gain_to_job(self, &shard->digest, row);
            if (gain < SR_WORTHWHILE_GAIN && row->max_speedup >= SR_WORTHWHILE_GAIN)
                continue; /* its words would say that it limits the run */
            sr_text subject = sr_interned(&shard->digest.strings, row->subject);
            witness *worst = SR_ITEM_FOR(&subjects, subject.data, subject.size, &all, (witness){0});
            if (!sr_scene_check(&report->scene, worst))
                break;
            worst->ranks +=
                worst->counted != &shard->digest && shard->digest.rank_numbers.count > 0;
            worst->counted = &shard->digest;
            if (!worst->row || gain > worst->max_speedup)
                *worst = (witness){&shard->digest, row, gain, worst->ranks, worst->counted};
        }
    SR_SORT(&all, compare_witnesses);
    for (size_t i = 0; i < SR_MIN(all.count, MOST_SUBJECTS); i++)
        tell(report, self, all.items[i]);
    sr_interner_release(&subjects);
    free(all.items);
}

static void gather_doubt(sreel_report *report, const sr_digest *digest, const sr_doubt_row *row)
{
    const char *kind = sr_digest_string(digest, row->kind);
    const char *caution = row->caution ? sr_digest_string(digest, row->caution) : NULL;
    SR_EACH (doubt, &report->doubts)
        if (strcmp(doubt->kind, kind) == 0) {
            doubt->count += row->count;
            doubt->caution = doubt->caution ? doubt->caution : caution;
            return;
        }
    sr_doubt_of(report, kind, row->count, sr_digest_string(digest, row->message), caution);
}

sreel_status sr_judge_job(sr_job *job, sreel_error *error)
{
    sreel_report *report = job->report;
    gathering self = {.job = job};
    const sr_digest *typical = NULL; /* the first with the most steps, or else spans */
    SR_EACH_REDUCED (shard, job) {
        const sr_digest_totals *own = &shard->digest.totals;
        self.rank_count += shard->digest.rank_numbers.count;
        self.longest_ns = SR_MAX(self.longest_ns, sr_length(own->time));
        if (!typical || own->steps > typical->totals.steps ||
            (typical->totals.steps == 0 && own->spans > typical->totals.spans))
            typical = &shard->digest;
    }
    sreel_status status = SREEL_OK;
    for (const sreel_rule *const *rule = sr_rules; *rule && status == SREEL_OK; rule++) {
        bool is_of_devices = *rule == &sr_host_bound_rule || *rule == &sr_sync_stall_rule;
        sreel_rule gatherer = {sizeof gatherer, (*rule)->id,
                               is_of_devices ? gather_of_devices : gather_by_subject, &self};
        self.rule = *rule;
        status = sr_apply_rule(report, judges_job(*rule) ? *rule : &gatherer, error);
    }
    SR_EACH_REDUCED (shard, job)
        SR_EACH (row, &shard->digest.doubts)
            gather_doubt(report, &shard->digest, row);
    report->verdict_of_threads = (sr_conclusion){"", 0};
    if (typical)
        report->verdict_of_threads =
            (sr_conclusion){sr_digest_string(typical, typical->totals.verdict_of_threads),
                            typical->totals.speedup_of_threads};
    sr_reach_verdict(report);
    return report->scene.out_of_memory ? sr_fail_memory(error) : status;
}
