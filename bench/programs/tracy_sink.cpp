/*
 * Stands in for Tracy's viewer: connects to a traced program on loopback, and discards what it
 * sends. Succeeds only if the stream came to its proper end.
 */
#include <cstddef>

#include <common/TracyProtocol.hpp>
#include <common/TracyQueue.hpp>

#include <err.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>

/* The program may not be listening yet. */
static int connect_to_program(uint16_t port)
{
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(port);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    for (int attempt = 0; attempt < 1000; attempt++) {
        int link = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(link, reinterpret_cast<sockaddr *>(&address), sizeof address) == 0)
            return link;
        close(link);
        usleep(10000);
    }
    err(EXIT_FAILURE, "cannot connect");
}

static void send_all(int link, const void *data, size_t size)
{
    if (send(link, data, size, MSG_NOSIGNAL) != static_cast<ssize_t>(size))
        err(EXIT_FAILURE, "cannot send");
}

static void receive_all(int link, void *data, size_t size)
{
    if (recv(link, data, size, MSG_WAITALL) != static_cast<ssize_t>(size))
        errx(EXIT_FAILURE, "the stream was cut short");
}

static void shake_hands(int link)
{
    const uint32_t version = tracy::ProtocolVersion;
    send_all(link, tracy::HandshakeShibboleth, sizeof tracy::HandshakeShibboleth);
    send_all(link, &version, sizeof version);

    tracy::HandshakeStatus status;
    receive_all(link, &status, sizeof status);
    if (status != tracy::HandshakeWelcome)
        errx(EXIT_FAILURE, "the program refused the handshake");
    tracy::WelcomeMessage welcome;
    receive_all(link, &welcome, sizeof welcome);
}

/* The farewell is one byte in a frame of its own. LZ4 stores that as a token and the byte, so it
 * can be told without decompressing anything. */
static bool is_farewell(const uint8_t *frame, size_t size)
{
    return size == 2 && frame[1] == static_cast<uint8_t>(tracy::QueueType::Terminate);
}

static void discard_frames(int link)
{
    static uint8_t frame[tracy::LZ4Size];
    tracy::lz4sz_t size;
    do {
        receive_all(link, &size, sizeof size);
        if (size > sizeof frame)
            errx(EXIT_FAILURE, "a frame is too large");
        receive_all(link, frame, size);
    } while (!is_farewell(frame, size));
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(EXIT_FAILURE, "takes the program's port");
    int link = connect_to_program(static_cast<uint16_t>(std::atoi(argv[1])));
    shake_hands(link);
    discard_frames(link);
    close(link);
    return EXIT_SUCCESS;
}
