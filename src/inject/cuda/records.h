/** Turns CUPTI's activity records into spans, and tells subscribers of them. */
#ifndef SR_INJECT_CUDA_RECORDS_H
#define SR_INJECT_CUDA_RECORDS_H

#include "inject/cuda/clock.h"
#include "inject/cuda/library.h"

/** False for a record that has no times: its work had not ended when it was taken from CUPTI. */
bool sr_cuda_report(const CUpti_Activity *activity, const sr_cuda_clocks *clocks);

#endif
