/** Serves every sender from one thread, a helping of bytes from each in turn. */
#ifndef SR_COLLECT_COLLECTOR_H
#define SR_COLLECT_COLLECTOR_H

#include "collect/listener.h"
#include "collect/peer.h"

enum { SR_MAX_PEERS = 4096 };

typedef struct sr_collector_settings {
    const char *folder;
    const char *token;   /* up to SR_MAX_TOKEN bytes; "": none is demanded */
    uint64_t most_bytes; /* of one sender */
    size_t most_peers;   /* each takes two descriptors */
    uint64_t boot;
    int64_t wall_minus_monotonic;
    int stop_fd; /* the collector ends when this can be read */
    /** Hears of each connection's end. `code` is the errno behind a denial, or 0. */
    void (*on_end)(const sr_peer *peer, sr_denial denial, int code);
} sr_collector_settings;

sreel_status sr_collect(const sr_listener *listener, const sr_collector_settings *settings,
                        sreel_error *error);

#endif
