#include "witness.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/** Under our name it would share a signal from pkill, which the program would then never get. */
static void take_another_name(char *last_argument)
{
    static const char name[] = "signal-witness";
    char *line = program_invocation_name;
    size_t size = (size_t)(last_argument + strlen(last_argument) - line);
    strncpy(line, name, size); /* and zeroes the rest */
    prctl(PR_SET_NAME, name);
}

/** Takes the signal if it is pending, or comes in time. */
static bool take(int signal, long patience_ms)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, signal);
    return sigtimedwait(&wanted, NULL, &(struct timespec){0, patience_ms * 1000000}) == signal;
}

static _Noreturn void answer_until_closed(int socket)
{
    /* timeout(1) signals us and then the group, and systemd each process in turn. */
    enum { PATIENCE_MS = 25 };
    for (int signal; read(socket, &signal, sizeof signal) == sizeof signal;) {
        bool saw = take(signal, PATIENCE_MS);
        send(socket, &saw, sizeof saw, MSG_NOSIGNAL);
    }
    _exit(0);
}

cli_witness cli_witness_start(char *last_argument)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (cli_witness){-1, -1};
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        take_another_name(last_argument);
        answer_until_closed(ends[1]);
    }
    close(ends[1]);
    return (cli_witness){pid, ends[0]};
}

bool cli_witness_saw(const cli_witness *witness, int signal)
{
    bool saw = false;
    if (witness->pid < 0 || send(witness->socket, &signal, sizeof signal, MSG_NOSIGNAL) < 0)
        return false;
    kill(witness->pid, SIGCONT); /* whoever stopped the group may have woken only us */
    if (read(witness->socket, &saw, sizeof saw) != sizeof saw || !saw)
        return false;
    if (signal < SIGRTMIN) /* these do not queue, so copies that come together are one */
        take(signal, 0);
    return true;
}

void cli_witness_end(const cli_witness *witness)
{
    if (witness->pid > 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
    if (witness->socket >= 0)
        close(witness->socket);
}
