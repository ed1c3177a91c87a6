/** The input is what a sender says. If it starts with a frame, the right hello comes first. */
#include "collect/peer.h"
#include "fuzz.h"

#include <sys/socket.h>
#include <unistd.h>

enum { BOOT = 1 };

static void has_no_other_peers(sr_reception *reception, uint64_t identity)
{
    (void)reception;
    (void)identity;
}

static void converse(sr_reception *reception, sr_text bytes, size_t helping)
{
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    sr_peer peer = {.fd = ends[0]};
    sr_denial denial = SR_NOT_DENIED;
    sr_frame_header first;
    if (sr_frame_read_header(bytes, &first) == SR_HEADER_GOOD) {
        sr_hello hello = {.version = SR_LINK_VERSION, .identity = first.identity, .boot = BOOT};
        memcpy(hello.magic, SR_LINK_MAGIC, sizeof hello.magic);
        denial = sr_peer_take(&peer, reception, (sr_text){(char *)&hello, sizeof hello});
    }
    for (size_t at = 0; at < bytes.size && !denial; at += helping)
        denial = sr_peer_take(&peer, reception,
                              (sr_text){bytes.data + at, SR_MIN(helping, bytes.size - at)});
    sr_peer_close(&peer, reception, denial);
    close(ends[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static sr_reception reception = {.boot = BOOT, .make_way = has_no_other_peers};
    enter_empty_folder();
    REQUIRE(reception.shelf.zstd || sr_shelf_init(&reception.shelf, ".", 16 << 10));

    /* A link that is cut halfway, and made again. */
    size_t helping = 7 + sr_checksum(data, size) % 1000;
    converse(&reception, (sr_text){(const char *)data, size / 2}, helping);
    converse(&reception, (sr_text){(const char *)data, size}, helping);

    sr_trace_free(load("."));
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    return mutate_frames(data, size, room, seed);
}
