/**
 * What a program registers with NVTX. Nothing is ever freed, so a handle stays good in any thread,
 * and looking one up takes no lock.
 */
#ifndef SR_INJECT_NVTX_REGISTRY_H
#define SR_INJECT_NVTX_REGISTRY_H

#include "format/nvtx.h"

#include <spanreel/events.h>

enum { SR_NVTX_MAX_DOMAINS = 4096, SR_NVTX_MAX_TEXT = 4096 };

struct nvtx_string {
    sreel_site site;     /* for an event that has this message, and no named category */
    nvtx_domain *domain; /* the one that has this name, if any */
    char text[];
};

/** A domain is its name, so every library that creates it gets the same one. */
struct nvtx_domain {
    nvtx_string *name;
    uint32_t number; /* the default one's is 0 */
};

/** The site of an event with this message. A NULL `category` is none. */
sreel_site sr_nvtx_make_site(const char *message, const char *category);

/** These give one handle for one text. NULL for NULL, or if memory runs out. */
nvtx_string *sr_nvtx_register_string(const char *text);
nvtx_domain *sr_nvtx_create_domain(const char *name);

/** What the program gives a number to. */
typedef enum sr_nvtx_numbered {
    SR_NVTX_CATEGORY_NAME,
    SR_NVTX_THREAD_NAME,
    SR_NVTX_SCHEMA
} sr_nvtx_numbered;

void sr_nvtx_registry_set(sr_nvtx_numbered kind, const nvtx_domain *domain, uint64_t number,
                          void *value);

/** NULL if it was not set. */
void *sr_nvtx_registry_get(sr_nvtx_numbered kind, const nvtx_domain *domain, uint64_t number);

/** As UTF-8, whatever the locale. Returns `buffer`, or NULL for NULL. */
const char *sr_nvtx_narrow(const wchar_t *wide, char buffer[SR_NVTX_MAX_TEXT]);

#endif
