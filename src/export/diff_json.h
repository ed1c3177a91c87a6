#ifndef SR_EXPORT_DIFF_JSON_H
#define SR_EXPORT_DIFF_JSON_H

#include "export/diff_words.h"
#include "wire/json_out.h"

/** One object; docs/diff.md has its fields. */
void sr_put_diff_json(sr_output *out, const sr_diff_view *view, sr_json_cuts cuts);

#endif
