/** The collector's listening socket. */
#ifndef SR_COLLECT_LISTENER_H
#define SR_COLLECT_LISTENER_H

#include <spanreel/common.h>

#include <stdbool.h>

typedef struct sr_listener {
    int fd;
    char address[80]; /* HOST:PORT as it was bound, in numbers */
} sr_listener;

/** An empty host is loopback. Any other than loopback is refused unless `has_token`. */
sreel_status sr_listener_open(sr_listener *listener, const char *address, bool has_token,
                              sreel_error *error);

/** A socket that never blocks, or -1. `host` takes its other end's address. */
int sr_listener_accept(const sr_listener *listener, char *host, unsigned host_size);

#endif
