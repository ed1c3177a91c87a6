#ifndef SR_WIRE_JSON_OUT_H
#define SR_WIRE_JSON_OUT_H

#include "wire/output.h"

/** Writes valid UTF-8 as a string, in quotes, with no control character left for a terminal. */
void sr_json_put_string(sr_output *out, sr_text text);

/** JSON has no NaN or infinity, so they are written as strings. */
void sr_json_put_double(sr_output *out, double value);

#endif
