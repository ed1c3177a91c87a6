#ifndef CLI_REPORT_TEXT_H
#define CLI_REPORT_TEXT_H

#include "analyze/report.h"

/** The cautions, the verdict, the findings, and then the figures that the trace has. */
void cli_print_report(const sreel_report *report);

#endif
