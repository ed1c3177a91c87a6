#include "progress.h"

#include "base/now.h"
#include "terminal.h"

#include <unistd.h>

enum { QUIET_MS = 500, REFRESH_MS = 100, LONGEST_NAME = 40 };

static const char wipe_line[] = "\r\033[K";
static int64_t next_ms;
static bool is_shown;

static int64_t now_ms(void)
{
    return sr_read_ns(CLOCK_MONOTONIC) / 1000000;
}

static void redraw(const char *path, uint64_t done, uint64_t size)
{
    next_ms = now_ms() + REFRESH_MS;
    is_shown = true;
    fprintf(stderr, "%sreading ", wipe_line);
    sr_print_text(stderr, sr_text_within(basename(path), LONGEST_NAME));
    fprintf(stderr, ": %s", sr_size(done).text);
    if (size >= done && size > 0)
        fprintf(stderr, " of %s (%.0f%%)", sr_size(size).text, 100.0 * (double)done / (double)size);
}

static void show(const char *path, uint64_t done, uint64_t size)
{
    flockfile(stderr); /* ranks are read on several threads at once */
    if (now_ms() >= next_ms)
        redraw(path, done, size);
    funlockfile(stderr);
}

sr_progress_function *cli_progress_start(void)
{
    next_ms = now_ms() + QUIET_MS;
    return isatty(STDERR_FILENO) ? show : NULL;
}

void cli_progress_end(void)
{
    if (is_shown)
        fputs(wipe_line, stderr);
    is_shown = false;
}
