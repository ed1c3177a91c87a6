/** The parts of a report's page. Each is a file here, and is read by a script in src/page. */
#ifndef SR_EXPORT_HTML_PARTS_H
#define SR_EXPORT_HTML_PARTS_H

#include "export/html/page.h"

void sr_put_names(sr_page *page);
void sr_put_flame(sr_page *page);
void sr_put_step_series(sr_page *page);

/** Also gives the times that it shows in full detail. Release them. */
void sr_put_timeline(sr_page *page, sr_cover *detail);
void sr_put_counters(sr_page *page, const sr_cover *detail);

/** detail.c: the times around the findings in which about `most_events` begin, or all time. */
void sr_choose_detail(sr_page *page, size_t most_events, sr_cover *detail);

static inline bool sr_is_in_detail(const sr_cover *detail, sr_interval time)
{
    size_t begun = sr_count_begun(detail->items, detail->count, time.end_ns);
    return begun > 0 && detail->items[begun - 1].end_ns > time.start_ns;
}

/** report.c: "rank 1, python (pid 42)", or as much of that as the process has. */
void sr_put_process_title(writer *json, const char *key, uint32_t process);

#endif
