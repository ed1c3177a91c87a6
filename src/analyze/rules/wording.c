#include "analyze/rules/rules.h"

enum { MOST_LISTED = 3 };
static const double least_listed_share = 0.1, least_explaining_share = 0.25;

const char *sr_device_title(sreel_report *report, const sr_device *device)
{
    char title[SR_MAX_TITLE];
    sr_name_device(report->scene.trace, &report->figures.devices, device, title);
    return sr_say(report, "%s", title);
}

const char *sr_list_largest(sreel_report *report, const sr_breakdown *breakdown, int64_t whole_ns,
                            size_t most)
{
    uint32_t names[MOST_LISTED];
    double shares[MOST_LISTED];
    size_t count = 0;
    sr_breakdown_top(breakdown, names, MOST_LISTED);
    for (; count < SR_MIN(most, MOST_LISTED) && names[count] != SR_NONE; count++) {
        shares[count] = sr_part(breakdown->by_name[names[count]].self_ns, whole_ns);
        if (count > 0 && shares[count] < least_listed_share)
            break;
    }
    const char *list = NULL;
    for (size_t i = 0; i < count; i++)
        list = sr_say(report, "%s%s%s (%s)", i ? list : "",
                      i == 0          ? ""
                      : i + 1 < count ? ", "
                                      : " and ",
                      sr_quoted_name(report, names[i]), sr_percent(SR_MIN(shares[i], 1)).text);
    return list;
}

const char *sr_name_that_explains(sreel_report *report, const sr_breakdown *breakdown,
                                  int64_t whole_ns)
{
    uint32_t top;
    sr_breakdown_top(breakdown, &top, 1);
    bool explains = top != SR_NONE && breakdown->by_name[top].role != SREEL_ROLE_STEP &&
                    sr_part(breakdown->by_name[top].self_ns, whole_ns) >= least_explaining_share;
    return explains ? sr_quoted_name(report, top) : NULL;
}
