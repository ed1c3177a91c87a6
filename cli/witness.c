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

static _Noreturn void answer_until_closed(int socket)
{
    for (int signal; read(socket, &signal, sizeof signal) == sizeof signal;) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, signal);
        bool saw = sigtimedwait(&asked, NULL, &(struct timespec){0}) == signal;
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

/* The kernel signals a group's newest members first, so it has the signal by the time we do. */
bool cli_witness_saw(const cli_witness *witness, int signal)
{
    bool saw = false;
    if (witness->pid < 0 || send(witness->socket, &signal, sizeof signal, MSG_NOSIGNAL) < 0)
        return false;
    kill(witness->pid, SIGCONT); /* whoever stopped the group may have woken only us */
    return read(witness->socket, &saw, sizeof saw) == sizeof saw && saw;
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
