/**
 * The bytes of the link between a sender and a collector. docs/protocol.md is the specification.
 */
#ifndef SR_FORMAT_LINK_H
#define SR_FORMAT_LINK_H

#include "base/now.h"
#include "format/frame.h"

#include <spanreel/common.h>

#define SR_LINK_MAGIC "\x89SRLINK\n"

enum { SR_LINK_VERSION = 1, SR_MAX_TOKEN = 255, SR_MAX_HOST = 255, SR_NS_PER_MS = 1000000 };

/** What a sender says first. Every version will start with the same two fields. */
typedef struct sr_hello {
    char magic[8];
    uint64_t version;
    uint64_t identity;
    uint64_t boot;                /* as in sr_process_body */
    char token[SR_MAX_TOKEN + 1]; /* padded with zeros */
} sr_hello;

static_assert(sizeof(sr_hello) == 288, "no padding");

typedef enum sr_message_kind {
    /* From the collector. */
    SR_MESSAGE_HAVE = 0x45564148, /* "HAVE": every frame whose number is below the value */
    SR_MESSAGE_WHEN = 0x4E454857, /* "WHEN": the value is how many more of these follow at once */
    SR_MESSAGE_DENY = 0x594E4544, /* "DENY": the value is an sr_denial, and the link ends */
    /* From the sender, between its frames. */
    SR_MESSAGE_TIME = 0x454D4954, /* "TIME": answers WHEN, with sr_link_now() */
} sr_message_kind;

typedef struct sr_message {
    uint64_t kind;
    uint64_t value;
} sr_message;

typedef enum sr_denial {
    SR_NOT_DENIED,
    SR_DENIED_VERSION,
    SR_DENIED_TOKEN,
    SR_DENIED_GARBAGE,
    SR_DENIED_BUSY,
    SR_DENIED_LIMIT,
    SR_DENIED_DISK_FULL,
    SR_DENIED_CANNOT_WRITE,
} sr_denial;

/** Takes any value, as a later collector may have more reasons. */
const char *sr_denial_text(uint64_t denial);

static inline int64_t sr_link_now(void)
{
    return sr_read_ns(CLOCK_MONOTONIC);
}

typedef struct sr_endpoint {
    char host[SR_MAX_HOST + 1];
    uint16_t port;
} sr_endpoint;

/** HOST:PORT or [IPV6]:PORT. The host may be empty, and the port 0. Safe in a signal handler. */
bool sr_parse_endpoint(const char *text, sr_endpoint *endpoint);

/** For the setting that names a collector, which needs both a host and a port. */
sreel_status sr_check_endpoint(const char *spelling, const char *text, sreel_error *error);

#endif
