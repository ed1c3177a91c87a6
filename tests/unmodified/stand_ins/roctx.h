/** Our stand-in for ROCTx, which like the real one only counts levels and ids. */
#ifndef STAND_IN_ROCTX_H
#define STAND_IN_ROCTX_H

#include <stdint.h>

void roctxMarkA(const char *message);
int roctxRangePushA(const char *message);
int roctxRangePop(void);
uint64_t roctxRangeStartA(const char *message);
void roctxRangeStop(uint64_t id);
int roctxProfilerPause(uint64_t tid);
int roctxProfilerResume(uint64_t tid);
int roctxNameOsThread(const char *name);

#endif
