/** `PROGRAM NAME` runs one case of a program that knows nothing of spanreel. */
#ifndef CASES_H
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), _exit(99)))

typedef struct named_case {
    const char *name;
    void (*run)(void);
} named_case;

/** `cases` ends with a zeroed one. */
static inline int run_case(const named_case *cases, const char *name)
{
    while (cases->name && (!name || strcmp(cases->name, name) != 0))
        cases++;
    CHECK(cases->name);
    cases->run();
    return 0;
}

#endif
