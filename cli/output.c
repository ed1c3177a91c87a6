#include "output.h"

#include "terminal.h"

#include <sys/stat.h>

static bool is_same_file(const char *one, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool cli_spares_inputs(const char *output, const char *const *inputs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (is_same_file(inputs[i], output)) {
            cli_say("%s is an input; write to another name", output);
            return false;
        }
    return true;
}

void cli_say_written(const char *output)
{
    struct stat written;
    if (stat(output, &written) == 0)
        cli_say("wrote %s (%s)", output, sr_size((uint64_t)written.st_size).text);
}
