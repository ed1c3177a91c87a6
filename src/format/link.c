#include "format/link.h"

#include "base/decimal.h"
#include "base/error.h"

const char *sr_denial_text(uint64_t denial)
{
    static const char *const texts[] = {
        [SR_NOT_DENIED] = "the collector refused",
        [SR_DENIED_VERSION] = "the sender and the collector speak different versions",
        [SR_DENIED_TOKEN] = "the token is missing or wrong",
        [SR_DENIED_GARBAGE] = "what the collector got is damaged, or is not spanreel's",
        [SR_DENIED_BUSY] = "the collector is busy with other senders",
        [SR_DENIED_LIMIT] = "the sender has reached the collector's --max-sender-mb",
        [SR_DENIED_DISK_FULL] = "the collector's disk is full",
        [SR_DENIED_CANNOT_WRITE] = "the collector cannot write to its folder",
    };
    return texts[denial < SR_COUNTOF(texts) ? denial : SR_NOT_DENIED];
}

static bool is_host(sr_text host, bool was_bracketed)
{
    for (size_t i = 0; i < host.size; i++) {
        char c = host.data[i];
        if (c <= ' ' || c > '~' || strchr(was_bracketed ? "[]/" : "[]/:", c))
            return false;
    }
    return host.size <= SR_MAX_HOST;
}

bool sr_parse_endpoint(const char *text, sr_endpoint *endpoint)
{
    const char *colon = strrchr(text, ':');
    int64_t port;
    if (!colon || strlen(colon + 1) > strlen("65535") ||
        !sr_parse_integer(sr_text_of(colon + 1), &port) || port < 0 || port > UINT16_MAX)
        return false;
    sr_text host = {text, (size_t)(colon - text)};
    bool is_bracketed = host.size > 2 && text[0] == '[' && colon[-1] == ']';
    if (is_bracketed)
        host = (sr_text){text + 1, host.size - 2};
    if (!is_host(host, is_bracketed))
        return false;
    *(char *)mempcpy(endpoint->host, host.data, host.size) = '\0';
    endpoint->port = (uint16_t)port;
    return true;
}

sreel_status sr_check_endpoint(const char *spelling, const char *text, sreel_error *error)
{
    sr_endpoint endpoint;
    if (sr_parse_endpoint(text, &endpoint) && endpoint.host[0] && endpoint.port)
        return SREEL_OK;
    return sr_fail(error, SREEL_ERR_ARGUMENT,
                   "%s must be HOST:PORT, such as localhost:7733 or [::1]:7733, not \"%.100s\"",
                   spelling, text);
}
