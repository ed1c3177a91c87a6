/** The buffers that CUPTI fills with records. */
#ifndef SR_INJECT_CUDA_BUFFERS_H
#define SR_INJECT_CUDA_BUFFERS_H

#include "inject/cuda/library.h"

CUptiResult sr_cuda_buffers_register(void);

/** Reports the buffers whose work has all ended. */
void sr_cuda_buffers_flush(void);

/** Reports them all, and counts the work that has not ended as lost. */
void sr_cuda_buffers_flush_finally(void);

#endif
