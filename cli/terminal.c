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

cli_figure cli_count(uint64_t count)
{
    char digits[24];
    int size = snprintf(digits, sizeof digits, "%" PRIu64, count);
    cli_figure figure = {""};
    char *at = figure.text;
    for (int i = 0; i < size; i++) {
        if (i > 0 && (size - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return figure;
}

/** Three significant digits, in the largest of four units, each a thousand of the one before. */
static cli_figure scaled(double value, const char *const units[4])
{
    int unit = 0;
    for (; unit < 3 && value >= 999.5; unit++)
        value /= 1000;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    cli_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, value, units[unit]);
    return figure;
}

cli_figure cli_duration(int64_t ns)
{
    return scaled((double)ns, (const char *[]){"ns", "us", "ms", "s"});
}

cli_figure cli_size(uint64_t bytes)
{
    return scaled((double)bytes, (const char *[]){"bytes", "kB", "MB", "GB"});
}
