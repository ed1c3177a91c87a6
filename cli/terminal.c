#include "terminal.h"

#include "command.h"

#include <errno.h>
#include <stdarg.h>

void cli_say(const char *format, ...)
{
    char line[8192];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    fputs("sreel: ", stderr);
    sr_print_text(stderr, sr_text_of(line));
    fputc('\n', stderr);
}

int cli_fail(const sreel_error *error)
{
    cli_say("%s", error->message);
    return CLI_BAD_INPUT;
}

int cli_finish_stdout(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return CLI_DONE;
    cli_say("cannot write the standard output: %s", strerror(errno));
    return CLI_BAD_INPUT;
}
