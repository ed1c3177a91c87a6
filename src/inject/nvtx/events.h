/** NVTX's marks and ranges. These have the signatures of its functions that take a domain. */
#ifndef SR_INJECT_NVTX_EVENTS_H
#define SR_INJECT_NVTX_EVENTS_H

#include "format/nvtx.h"

void sr_nvtx_mark(const nvtx_domain *domain, const nvtx_attributes *attributes);

/** These two return the range's depth in its domain, from 0. */
int sr_nvtx_push(const nvtx_domain *domain, const nvtx_attributes *attributes);
int sr_nvtx_pop(const nvtx_domain *domain);

/** A shortcut for the commonest call: nvtxRangePushA(). */
int sr_nvtx_push_message(const char *message);

uint64_t sr_nvtx_start(const nvtx_domain *domain, const nvtx_attributes *attributes);
void sr_nvtx_end(const nvtx_domain *domain, uint64_t id);

#endif
