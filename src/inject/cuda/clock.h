/** Puts CUPTI's times on our clock, also where CUPTI will not read that itself. */
#ifndef SR_INJECT_CUDA_CLOCK_H
#define SR_INJECT_CUDA_CLOCK_H

#include <stdint.h>

/** Before any kind of record is enabled. */
void sr_cuda_clock_lend(void);
void sr_cuda_clock_take_back(void);

/** How far the clocks that a record may be on are ahead of ours. */
typedef struct sr_cuda_clocks {
    int64_t now_ns, wall_ahead_ns, other_ahead_ns;
} sr_cuda_clocks;

sr_cuda_clocks sr_cuda_clocks_read(void);

int64_t sr_cuda_clocks_convert(const sr_cuda_clocks *clocks, uint64_t time);

#endif
