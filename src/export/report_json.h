#ifndef SR_EXPORT_REPORT_JSON_H
#define SR_EXPORT_REPORT_JSON_H

#include "analyze/report.h"
#include "wire/output.h"

/** One object; docs/report.md has its fields. */
void sr_put_report_json(sr_output *out, const sreel_report *report);

#endif
