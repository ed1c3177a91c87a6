/** Loading, as every command that reads traces does it. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "analyze/selection.h"
#include "command.h"

typedef struct cli_window {
    const char *from;
    const char *to;
    const char *max_memory_mb;
    bool skips_args;
    sr_selection *narrowed_to; /* if not NULL, the spans to keep */
} cli_window;

#define CLI_WINDOW_OPTIONS(window)                                                                 \
    {"from", 0, "TIME", "leave out what is before this time from the start, like 1.5s or 200ms",   \
     .value = &(window).from},                                                                     \
        {"max-memory-mb", 0, "N", "refuse a larger trace (default: 3/4 of the memory)",            \
         .value = &(window).max_memory_mb},                                                        \
    {                                                                                              \
        "to", 0, "TIME", "leave out what is after this time", .value = &(window).to                \
    }

/** Loads the traces, cuts the window, and says what problems they have. NULL, once said, on
 * failure. */
sreel_trace *cli_load(cli_arguments paths, cli_window window);

#endif
