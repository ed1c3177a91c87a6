/** Structured payloads: C structs that a registered schema describes. */
#ifndef SR_INJECT_NVTX_SCHEMAS_H
#define SR_INJECT_NVTX_SCHEMAS_H

#include "inject/nvtx/meaning.h"

/** Keeps the fields that are one number or one string. Returns the schema's id; 0 on failure. */
uint64_t sr_nvtx_register_schema(const nvtx_domain *domain,
                                 const nvtx_schema_attributes *attributes);

/** Each field becomes an arg, or the message. */
void sr_nvtx_read_structured(sr_nvtx_meaning *meaning, const nvtx_domain *domain,
                             const nvtx_structured *payload);

#endif
