/** What an event's attributes say, as a site and args. */
#ifndef SR_INJECT_NVTX_MEANING_H
#define SR_INJECT_NVTX_MEANING_H

#include "inject/nvtx/registry.h"

enum { SR_NVTX_MAX_ARGS = 32 };

#define SR_NVTX_UNNAMED "(unnamed)"

typedef struct sr_nvtx_meaning {
    const char *message;
    nvtx_string *registered; /* if the message is that */
    const char *category;    /* NULL: none */
    size_t arg_count;        /* the first arg is the domain, unless that is the default one */
    sreel_arg args[SR_NVTX_MAX_ARGS + 1]; /* subscribers get the message too */
    size_t text_used;
    char text[SR_NVTX_MAX_TEXT]; /* for strings that must be copied */
} sr_nvtx_meaning;

/** `attributes` may be NULL. */
void sr_nvtx_read_attributes(sr_nvtx_meaning *meaning, const nvtx_domain *domain,
                             const nvtx_attributes *attributes);

static inline void sr_nvtx_add_arg(sr_nvtx_meaning *meaning, sreel_arg arg)
{
    if (meaning->arg_count < SR_NVTX_MAX_ARGS)
        meaning->args[meaning->arg_count++] = arg;
}

#endif
