#ifndef DRIVER_H
#define DRIVER_H

#include "cases.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

/** Does what CUDA's driver does as it starts. */
static inline void start_driver(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    if (!path)
        return;
    void *tool = dlopen(path, RTLD_NOW);
    void *symbol = tool ? dlsym(tool, "InitializeInjection") : NULL;
    CHECK(symbol);
    int (*initialize)(void);
    memcpy(&initialize, &symbol, sizeof symbol);
    errno = EDOM;
    CHECK(initialize() == 1 && errno == EDOM);
}

#endif
