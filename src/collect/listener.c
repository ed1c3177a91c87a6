#include "collect/listener.h"

#include "base/error.h"
#include "format/link.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <unistd.h>

enum { KEEPALIVE_IDLE_S = 30, KEEPALIVE_INTERVAL_S = 10, KEEPALIVE_PROBES = 3 };

static bool is_loopback(const struct addrinfo *address)
{
    const void *bytes = address->ai_addr;
    if (address->ai_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)bytes)->sin6_addr);
    return address->ai_family == AF_INET &&
           ntohl(((const struct sockaddr_in *)bytes)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

/** Returns 0 or an errno. */
static int listen_on(sr_listener *listener, const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return errno;
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, true); /* so that a restart need not wait */
    set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, false);
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    if (bind(fd, address->ai_addr, address->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&bound, &size) != 0) {
        int code = errno;
        close(fd);
        return code;
    }
    char host[64] = "";
    char port[8] = "";
    getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(listener->address, sizeof listener->address,
             address->ai_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    listener->fd = fd;
    return 0;
}

static sreel_status listen_on_first(sr_listener *listener, const struct addrinfo *list,
                                    const char *address, bool has_token, sreel_error *error)
{
    for (const struct addrinfo *at = list; at; at = at->ai_next)
        if (!has_token && !is_loopback(at))
            return sr_fail(error, SREEL_ERR_ARGUMENT,
                           "other machines can reach %.300s, so it needs a token: set "
                           "SREEL_NETWORK_TOKEN, or give --token-file",
                           address);
    int code = EADDRNOTAVAIL;
    for (const struct addrinfo *at = list; at && code && code != EADDRINUSE; at = at->ai_next)
        code = listen_on(listener, at);
    return code ? sr_fail_io(error, "listen on", address, code) : SREEL_OK;
}

sreel_status sr_listener_open(sr_listener *listener, const char *address, bool has_token,
                              sreel_error *error)
{
    sr_endpoint endpoint;
    if (!sr_parse_endpoint(address, &endpoint))
        return sr_fail(error, SREEL_ERR_ARGUMENT,
                       "--listen must be HOST:PORT, such as :7733 or [::1]:7733, not \"%.100s\"",
                       address);
    char port[8];
    snprintf(port, sizeof port, "%u", endpoint.port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *list;
    int code = getaddrinfo(endpoint.host[0] ? endpoint.host : "127.0.0.1", port, &hints, &list);
    if (code)
        return sr_fail(error, SREEL_ERR_IO, "cannot listen on %.300s: %s", address,
                       gai_strerror(code));
    sreel_status status = listen_on_first(listener, list, address, has_token, error);
    freeaddrinfo(list);
    return status;
}

int sr_listener_accept(const sr_listener *listener, char *host, unsigned host_size)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    int fd =
        accept4(listener->fd, (struct sockaddr *)&address, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return -1;
    getnameinfo((struct sockaddr *)&address, size, host, host_size, NULL, 0, NI_NUMERICHOST);
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, true);
    /* A machine that was switched off must not hold its place for ever. */
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, true);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_S);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_S);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
    return fd;
}
