/* Step time over the run: a series for each process. Where steps are many, a point is several. */
#include "analyze/rules/rules.h"
#include "export/html/parts.h"

enum { MOST_SERIES = 64, MOST_POINTS = 1000 };

/** As many as the outliers rule found among the steps. */
static size_t count_outliers(const sreel_report *report)
{
    const char *name = sr_name_text(&report->scene, report->figures.steps.name).data;
    SR_EACH (found, &report->findings) {
        const sreel_finding *finding = &found->info;
        if (strcmp(finding->rule, sr_outliers_rule.id) == 0 && strcmp(finding->subject, name) == 0)
            for (size_t i = 0; i < finding->evidence_count; i++)
                if (strcmp(finding->evidence[i].name, "outliers") == 0)
                    return (size_t)fmin(fmax(finding->evidence[i].value, 0), UINT32_MAX);
    }
    return 0;
}

/** The outliers are the longest steady steps. INT64_MAX if there are none. */
static int64_t shortest_outlier_ns(sr_page *page)
{
    const sr_steps *steps = &page->json.report->figures.steps;
    size_t outliers = count_outliers(page->json.report);
    SR_VEC(int64_t) steady = {0};
    SR_EACH (step, &steps->series)
        if (outliers > 0 && step->is_steady)
            sr_page_check(page, SR_PUSH(&steady, sr_length(step->time)));
    int64_t shortest = INT64_MAX;
    if (outliers < steady.count) {
        shortest = (int64_t)(steady.count - outliers);
        sr_select_ranks(steady.items, steady.count, &shortest, 1);
    }
    free(steady.items);
    return shortest;
}

/** A point is the longest of its steps, so that none that matters is averaged away. */
static void put_point(writer *json, const sr_step *series, size_t first, size_t count,
                      int64_t outlier_ns)
{
    const sr_step *longest = &series[first];
    int64_t shortest_ns = INT64_MAX;
    for (const sr_step *step = &series[first]; step < &series[first + count]; step++) {
        longest = sr_length(step->time) > sr_length(longest->time) ? step : longest;
        shortest_ns = SR_MIN(shortest_ns, sr_length(step->time));
    }
    const char *kind = "steady";
    if (!longest->is_steady)
        kind = longest > series && longest[-1].is_steady ? "stub" : "warm-up";
    else if (sr_length(longest->time) >= outlier_ns)
        kind = "outlier";
    begin(json, NULL, "{");
    put_int(json, "index", longest - series);
    put_int(json, "start_ns", longest->time.start_ns - json->trace->start_ns);
    put_int(json, "duration_ns", sr_length(longest->time));
    put_int(json, "input_wait_ns", longest->input_wait_ns);
    put_int(json, "shortest_ns", shortest_ns);
    put_string(json, "kind", kind);
    end(json, "}");
}

static void put_series(sr_page *page, const sr_step *series, size_t count, int64_t outlier_ns)
{
    writer *json = &page->json;
    size_t per_point = (count - 1) / sr_page_limit(page, MOST_POINTS) + 1;
    begin(json, NULL, "{");
    sr_put_process_title(json, "title", series->process);
    put_count(json, "count", count);
    put_count(json, "per_point", per_point);
    begin(json, "points", "[");
    for (size_t first = 0; first < count; first += per_point)
        put_point(json, series, first, SR_MIN(per_point, count - first), outlier_ns);
    end(json, "]");
    end(json, "}");
}

void sr_put_step_series(sr_page *page)
{
    writer *json = &page->json;
    const sr_steps *steps = &json->report->figures.steps;
    const sr_step *all = steps->series.items;
    size_t most = sr_page_limit(page, MOST_SERIES);
    int64_t outlier_ns = shortest_outlier_ns(page);
    size_t found = 0;
    begin(json, "step_series", "[");
    for (size_t first = 0, next = 0; first < steps->series.count; first = next) {
        while (next < steps->series.count && all[next].process == all[first].process)
            next++;
        if (found++ < most)
            put_series(page, all + first, next - first, outlier_ns);
    }
    end(json, "]");
    put_count(json, "step_series_left_out", found - SR_MIN(found, most));
}
