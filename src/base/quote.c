#include "base/quote.h"

#include <string.h>

void sr_quote_for_shell(char *quoted, size_t capacity, const char *path)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%";
    const char *quote = path[strspn(path, plain)] ? "'" : "";
    char *at = stpcpy(stpcpy(quoted, path[0] == '-' ? "./" : ""), quote);
    for (; *path; path++) {
        if (at + sizeof "'\\'''" > quoted + capacity) {
            stpcpy(quoted, "FILE");
            return;
        }
        at = *path == '\'' ? stpcpy(at, "'\\''") : mempcpy(at, path, 1);
    }
    stpcpy(at, quote);
}
