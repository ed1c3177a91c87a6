#ifndef CLI_REPORT_TEXT_H
#define CLI_REPORT_TEXT_H

#include "analyze/report.h"

/** The cautions first. */
void cli_print_verdict(const sreel_report *report);

/** The findings, and then the figures that the trace has. */
void cli_print_evidence(const sreel_report *report);

#endif
