#include "analyze/rules/rules.h"
#include "api/give.h"
#include "base/error.h"

static sreel_status measure_and_judge(sreel_report *report, const sreel_trace *trace,
                                      sreel_error *error)
{
    if (sr_scene_init(&report->scene, trace))
        sr_find_figures(&report->scene, &report->figures);
    sreel_status status = report->scene.out_of_memory ? sr_fail_memory(error) : SREEL_OK;
    for (const sreel_rule *const *rule = sr_rules; *rule && status == SREEL_OK; rule++)
        status = sr_apply_rule(report, *rule, error);
    if (status == SREEL_OK)
        sr_reach_verdict(report);
    return report->scene.out_of_memory ? sr_fail_memory(error) : status;
}

sreel_status sreel_report_create(const sreel_trace *trace, sreel_report **report,
                                 sreel_error *error)
{
    if (!trace || !report)
        return sr_fail(error, SREEL_ERR_ARGUMENT, "a report needs a trace, and a place for it");
    *report = calloc(1, sizeof **report);
    sreel_status status =
        *report ? measure_and_judge(*report, trace, error) : sr_fail_memory(error);
    if (status != SREEL_OK) {
        sreel_report_free(*report);
        *report = NULL;
    }
    return status;
}

sreel_status sreel_report_apply(sreel_report *report, const sreel_rule *rule, sreel_error *error)
{
    sreel_status status = sr_apply_rule(report, rule, error);
    sr_reach_verdict(report);
    return report->scene.out_of_memory ? sr_fail_memory(error) : status;
}

const sreel_trace *sreel_report_trace(const sreel_report *report)
{
    return report->scene.trace;
}

const char *sreel_report_verdict(const sreel_report *report)
{
    return report->verdict;
}

bool sreel_report_get_finding(const sreel_report *report, size_t index, sreel_finding *finding)
{
    return index < report->findings.count &&
           sr_give(finding, &report->findings.items[index].info, sizeof *finding);
}

bool sreel_report_get_problem(const sreel_report *report, size_t index, sreel_problem_info *info)
{
    if (index >= report->doubts.count)
        return false;
    const sr_doubt *doubt = &report->doubts.items[index];
    return SR_GIVE(info, .kind = doubt->kind, .message = doubt->message, .count = doubt->count);
}

bool sreel_report_get_device(const sreel_report *report, size_t index, sreel_device_info *info)
{
    if (index >= report->figures.devices.all.count)
        return false;
    const sr_device *device = &report->figures.devices.all.items[index];
    return SR_GIVE(info, .id = device->id, .rank = device->rank,
                   .window_ns = sr_length(device->whole.window), .busy_ns = device->whole.busy_ns,
                   .compute_ns = device->whole.compute_ns,
                   .exposed_comm_ns = device->whole.exposed_comm_ns,
                   .exposed_memcpy_ns = device->whole.exposed_copy_ns);
}

void sreel_report_get_steps(const sreel_report *report, sreel_steps_info *info)
{
    const sr_steps *steps = &report->figures.steps;
    SR_GIVE(info, .count = steps->count, .total_ns = steps->total_ns,
            .input_wait_ns = steps->input_wait_ns,
            .steady_from_ns = steps->steady_from_ns - report->scene.trace->start_ns);
}

bool sreel_report_get_stage(const sreel_report *report, size_t index, sreel_stage_info *info)
{
    const sr_pipeline *pipeline = &report->figures.pipeline;
    if (index >= pipeline->stages.count)
        return false;
    sreel_stage_info ours = sr_describe_stage(pipeline, &pipeline->stages.items[index]);
    return sr_give(info, &ours, sizeof ours);
}
