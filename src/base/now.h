#ifndef SR_BASE_NOW_H
#define SR_BASE_NOW_H

#include <stdint.h>
#include <time.h>

static inline int64_t sr_read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif
