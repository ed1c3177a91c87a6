/** Text for people. Names come from strangers' files, so none reaches a terminal unescaped. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include "base/figure.h"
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

#endif
