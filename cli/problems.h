/** What was lost, repaired or skipped, as every command tells it. */
#ifndef CLI_PROBLEMS_H
#define CLI_PROBLEMS_H

#include "model/trace.h"
#include "wire/output.h"

void cli_say_problems(const sreel_trace *trace);

void cli_put_json_problem(sr_output *out, sr_text kind, uint64_t count, sr_text message);

#endif
