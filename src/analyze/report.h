/** A trace's figures, what the rules find in them, and the verdict. */
#ifndef SR_ANALYZE_REPORT_H
#define SR_ANALYZE_REPORT_H

#include "analyze/figures/figures.h"

#include <spanreel/report.h>

/** A problem of the trace, or a reason of the report's own to distrust it. */
typedef struct sr_doubt {
    const char *kind, *message;
    uint64_t count;
    const char *caution; /* if it could change the verdict, a sentence that says so; or NULL */
} sr_doubt;

typedef struct sr_finding {
    sreel_finding info;
    int64_t rank; /* that it is about; negative if that is none, or is not known */
} sr_finding;

typedef struct sr_conclusion {
    const char *sentence;
    double speedup; /* the gain that it names, or 0 */
} sr_conclusion;

struct sreel_report {
    sr_scene scene;
    sr_figures figures;
    SR_VEC(sr_finding) findings;
    SR_VEC(sr_doubt) doubts; /* the trace's problems come first */
    const char *verdict;
    double verdict_speedup;
    sr_conclusion verdict_of_threads; /* given if the spans are not at hand, as of merged ranks */

    const char *applied_rule;
    sreel_error failure; /* of that rule */
    SR_VEC(void *) owned;
};

/** A cause that costs less than this is not worth a verdict. */
#define SR_WORTHWHILE_GAIN 1.1

/** The finding that the verdict tells, or NULL. */
static inline const sreel_finding *sr_deciding_finding(const sreel_report *report)
{
    const sreel_finding *first =
        report->findings.count > 0 ? &report->findings.items[0].info : NULL;
    return first && first->max_speedup >= SR_WORTHWHILE_GAIN ? first : NULL;
}

/** Text that lasts as long as the report; "" when memory runs out. */
SR_PRINTF(2, 3) const char *sr_say(sreel_report *report, const char *format, ...);

/** A name, in quotes, and cut to a length that suits a sentence. */
const char *sr_quoted(sreel_report *report, sr_text name);

/** As sreel_report_add_finding(), for one that is about a rank. */
void sr_add_finding(sreel_report *report, int64_t rank, const sreel_finding *finding);

/** As sreel_report_apply(), but the verdict stays as it was. */
sreel_status sr_apply_rule(sreel_report *report, const sreel_rule *rule, sreel_error *error);

/** verdict.c */
void sr_reach_verdict(sreel_report *report);

/** The verdict, if neither a finding nor a device decides it. */
sr_conclusion sr_verdict_of_threads(sreel_report *report);

#endif
