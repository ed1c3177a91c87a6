/** NVIDIA's annotations. The recording gets the ranges that these calls describe, not the calls. */
#ifndef SR_DOMAINS_NVTX_H
#define SR_DOMAINS_NVTX_H

#define SR_NVTX_OPERATIONS(X) X(nvtxMark, NONE, NULL, )

#endif
