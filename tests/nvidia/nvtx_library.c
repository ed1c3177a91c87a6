/** A library has a copy of NVTX of its own, which attaches by itself. */
#include <nvtx3/nvToolsExt.h>

__attribute__((visibility("default"))) int pop_in_library(const char *domain);

int pop_in_library(const char *domain)
{
    return nvtxDomainRangePop(nvtxDomainCreateA(domain));
}
