#include "analyze/report.h"

#include "base/error.h"
#include "base/sort.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_QUOTED = 80 };

static void *own(sreel_report *report, void *memory)
{
    if (sr_scene_check(&report->scene, memory && SR_PUSH(&report->owned, memory)))
        return memory;
    free(memory);
    return NULL;
}

const char *sr_say(sreel_report *report, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    text = own(report, size < 0 ? NULL : text);
    return text ? text : "";
}

const char *sr_quoted(sreel_report *report, sr_text name)
{
    sr_text shown = sr_text_within(name.data, LONGEST_QUOTED);
    return sr_say(report, "\"%.*s%s\"", (int)shown.size, shown.data,
                  shown.size < name.size ? "..." : "");
}

static bool is_text(const char *string)
{
    sr_text rest = sr_text_of(string ? string : "");
    uint32_t character;
    for (size_t size; rest.size > 0 && (size = sr_utf8_next(rest, &character));)
        rest = (sr_text){rest.data + size, rest.size - size};
    return string && rest.size == 0;
}

static const char *fault_of(const sreel_finding *finding)
{
    if (!is_text(finding->subject) || !is_text(finding->message) || !*finding->message)
        return "its subject or message is missing, or is not UTF-8";
    if (finding->advice && !is_text(finding->advice))
        return "its advice is not UTF-8";
    if (finding->max_speedup != 0 && !(finding->max_speedup >= 1 && isfinite(finding->max_speedup)))
        return "its max_speedup is neither 0 nor a ratio of at least 1";
    for (size_t i = 0; i < finding->evidence_count; i++)
        if (!finding->evidence || !is_text(finding->evidence[i].name) ||
            !isfinite(finding->evidence[i].value))
            return "a piece of its evidence has no name, or is not a number";
    return NULL;
}

void sr_add_finding(sreel_report *report, int64_t rank, const sreel_finding *finding)
{
    sreel_finding copy = {0};
    if (!report->applied_rule)
        return;
    if (finding)
        memcpy(&copy, finding, SR_MIN(finding->size, sizeof copy));
    const char *fault = copy.size == 0 ? "its size is not set" : fault_of(&copy);
    if (fault) {
        if (report->failure.status == SREEL_OK)
            sr_fail(&report->failure, SREEL_ERR_ARGUMENT, "the rule %.80s gave a bad finding: %s",
                    report->applied_rule, fault);
        return;
    }
    sreel_evidence *evidence = own(report, calloc(copy.evidence_count + 1, sizeof *evidence));
    for (size_t i = 0; evidence && i < copy.evidence_count; i++)
        evidence[i] =
            (sreel_evidence){sr_say(report, "%s", copy.evidence[i].name), copy.evidence[i].value};
    copy.size = sizeof copy;
    copy.rule = report->applied_rule;
    copy.subject = sr_say(report, "%s", copy.subject);
    copy.message = sr_say(report, "%s", copy.message);
    copy.advice = sr_say(report, "%s", copy.advice ? copy.advice : "");
    copy.evidence = evidence;
    if (evidence)
        SR_SCENE_PUSH(&report->scene, &report->findings, (sr_finding){copy, rank});
}

void sreel_report_add_finding(sreel_report *report, const sreel_finding *finding)
{
    sr_add_finding(report, -1, finding);
}

static inline bool gains_more(const void *left, const void *right)
{
    return ((const sr_finding *)left)->info.max_speedup >
           ((const sr_finding *)right)->info.max_speedup;
}

sreel_status sr_apply_rule(sreel_report *report, const sreel_rule *rule, sreel_error *error)
{
    if (report->applied_rule)
        return sr_fail(error, SREEL_ERR_STATE, "a rule cannot apply another");
    size_t first_size = offsetof(sreel_rule, context) + sizeof rule->context; /* it may grow */
    if (!rule || rule->size < first_size || !rule->apply || !is_text(rule->id) || !*rule->id)
        return sr_fail(error, SREEL_ERR_ARGUMENT, "a rule needs its size, an id and a function");
    report->applied_rule = sr_say(report, "%s", rule->id);
    report->failure.status = SREEL_OK;
    rule->apply(report, rule->context);
    report->applied_rule = NULL;
    if (!sr_scene_check(&report->scene, SR_SORT_STABLY(&report->findings, gains_more)) ||
        report->scene.out_of_memory)
        return sr_fail_memory(error);
    return report->failure.status == SREEL_OK
               ? SREEL_OK
               : sr_fail(error, report->failure.status, "%s", report->failure.message);
}

void sreel_report_free(sreel_report *report)
{
    if (!report)
        return;
    SR_EACH (memory, &report->owned)
        free(*memory);
    free(report->owned.items);
    free(report->findings.items);
    free(report->doubts.items);
    sr_figures_release(&report->scene, &report->figures);
    sr_scene_release(&report->scene);
    free(report);
}
