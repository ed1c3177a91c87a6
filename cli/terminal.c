#include "terminal.h"

#include "command.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>

static bool is_unsafe(uint32_t c)
{
    return c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

void cli_put_text(FILE *stream, sr_text text)
{
    for (size_t at = 0, size; at < text.size; at += SR_MAX(size, 1)) {
        uint32_t c = (unsigned char)text.data[at];
        size = sr_utf8_next((sr_text){text.data + at, text.size - at}, &c);
        if (size > 0 && !is_unsafe(c))
            fwrite(text.data + at, 1, size, stream);
        else
            fprintf(stream, size > 1 ? "\\u%04" PRIx32 : "\\x%02" PRIx32, c);
    }
}

void cli_say(const char *format, ...)
{
    char line[8192];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    fputs("sreel: ", stderr);
    cli_put_text(stderr, sr_text_of(line));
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
