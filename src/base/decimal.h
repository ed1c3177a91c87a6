/** Numbers in text, read exactly: a time never passes through a double. */
#ifndef SR_BASE_DECIMAL_H
#define SR_BASE_DECIMAL_H

#include "base/text.h"

/**
 * Reads a decimal such as -1.5e2, times ten to the `power`, rounded half away from zero.
 * False unless all of `text` is one such number, and the result fits.
 */
bool sr_parse_scaled(sr_text text, int power, int64_t *value);

/** Digits, perhaps after a minus. Values up to 2^64 - 1 wrap, so that ids stay distinct. */
bool sr_parse_integer(sr_text text, int64_t *value);

/** A length of time, such as 1.5s, 200ms or 2min; seconds if it has no unit. It saturates. */
bool sr_parse_time(const char *text, int64_t *ns);

/** As strtod, but false unless it takes all of `text`. */
bool sr_parse_double(sr_text text, double *value);

#endif
