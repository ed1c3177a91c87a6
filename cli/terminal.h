/** Text for people. Names come from strangers' files, so none reaches a terminal unescaped. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include "base/macros.h"
#include "base/text.h"

#include <spanreel/common.h>

#include <stdio.h>

/** Writes control characters, direction overrides and bad bytes as escapes. */
void cli_put_text(FILE *stream, sr_text text);

/** One line to stderr, after "sreel: ". */
SR_PRINTF(1, 2) void cli_say(const char *format, ...);

/** Says the error, and returns CLI_BAD_INPUT. */
int cli_fail(const sreel_error *error);

/** Returns CLI_DONE, or says why stdout could not be written. */
int cli_finish_stdout(void);

/** A short text, returned by value so that several can be arguments of one printf. */
typedef struct cli_figure {
    char text[32];
} cli_figure;

cli_figure cli_count(uint64_t count); /* 1,234,567 */
cli_figure cli_duration(int64_t ns);  /* 1.23 ms */
cli_figure cli_size(uint64_t bytes);  /* 1.23 MB */

/** "s", or `ending`, unless the count is 1. */
static inline const char *cli_plural(uint64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

#endif
