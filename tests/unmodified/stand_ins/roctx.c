#include "roctx.h"

#ifndef FIRST_ID
#define FIRST_ID 1
#endif

static _Thread_local int level;
static _Atomic uint64_t next_id = FIRST_ID;

void roctxMarkA(const char *message)
{
    (void)message;
}

int roctxRangePushA(const char *message)
{
    (void)message;
    return level++;
}

int roctxRangePop(void)
{
    return level > 0 ? --level : -1;
}

uint64_t roctxRangeStartA(const char *message)
{
    (void)message;
    return next_id++;
}

void roctxRangeStop(uint64_t id)
{
    (void)id;
}

int roctxProfilerPause(uint64_t tid)
{
    (void)tid;
    return 0;
}

int roctxProfilerResume(uint64_t tid)
{
    (void)tid;
    return 0;
}

int roctxNameOsThread(const char *name)
{
    (void)name;
    return 0;
}
