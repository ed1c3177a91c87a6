/** What was lost, repaired or skipped, as every command tells it. */
#ifndef CLI_PROBLEMS_H
#define CLI_PROBLEMS_H

#include "model/trace.h"
#include "wire/output.h"

void cli_say_problems(const sreel_trace *trace);

/** As a list. */
void cli_put_json_problems(sr_output *out, const sreel_trace *trace);

#endif
