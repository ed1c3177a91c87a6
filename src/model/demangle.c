#include "model/demangle.h"

/* The C++ ABI's own function, which has no C header. */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

enum { LONGEST_MANGLED = 1024 }; /* a name can demangle to one exponentially longer */

char *sr_demangle(sr_text name)
{
    if (!sr_text_starts_with(name, SR_TEXT("_Z")) || name.size >= LONGEST_MANGLED)
        return NULL;
    char mangled[LONGEST_MANGLED];
    *(char *)mempcpy(mangled, name.data, name.size) = '\0';
    return __cxa_demangle(mangled, NULL, NULL, NULL);
}
