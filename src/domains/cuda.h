/** CUDA's calls and device work, which CUPTI reports once they are over. */
#ifndef SR_DOMAINS_CUDA_H
#define SR_DOMAINS_CUDA_H

#define SR_CUDA_OPERATIONS(X) X(kernel, KERNEL, NULL, )

#endif
