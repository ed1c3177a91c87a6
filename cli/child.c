#include "child.h"

#include "terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

/** All but our own faults, and job control, which must stop us along with the program. */
static void fill_awaited(sigset_t *signals)
{
    static const int own[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTSTP, SIGTTIN, SIGTTOU};
    sigfillset(signals);
    for (size_t i = 0; i < SR_COUNTOF(own); i++)
        sigdelset(signals, own[i]);
}

int cli_child_start(cli_child *child, char **arguments)
{
    sigset_t mask_before;
    struct sigaction reaping_before;
    fill_awaited(&child->awaited);
    sigprocmask(SIG_BLOCK, &child->awaited, &mask_before);
    /* If SIGCHLD came to us ignored, the kernel would discard the program's status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &reaping_before);

    int failure[2]; /* closed by a successful exec, or else given its errno */
    if (pipe2(failure, O_CLOEXEC) != 0 || (child->pid = fork()) < 0) {
        cli_say("cannot start a process: %s", strerror(errno));
        return CLI_CANNOT_RECORD;
    }
    int code = 0;
    if (child->pid == 0) {
        sigaction(SIGCHLD, &reaping_before, NULL);
        sigprocmask(SIG_SETMASK, &mask_before, NULL);
        execvp(arguments[0], arguments);
        code = errno;
        _exit(write(failure[1], &code, sizeof code) < 0 ? CLI_CANNOT_RECORD : CLI_CANNOT_EXECUTE);
    }
    close(failure[1]);
    bool failed = read(failure[0], &code, sizeof code) == sizeof code;
    close(failure[0]);
    if (!failed) {
        while (arguments[1])
            arguments++;
        child->witness = cli_witness_start(*arguments);
        return 0;
    }
    waitpid(child->pid, NULL, 0);
    cli_say("cannot run %s: %s", arguments[0], strerror(code));
    return code == ENOENT ? CLI_NOT_FOUND : CLI_CANNOT_EXECUTE;
}

/** A signal for the process group must not reach the program twice: FFmpeg would drop its file. */
static bool came_to_us_alone(const cli_child *child, const siginfo_t *signal)
{
    if (signal->si_signo == SIGCHLD)
        return false;
    /* Asking wakes the witness, so it cannot tell about SIGCONT. */
    bool came_to_group =
        signal->si_signo != SIGCONT && cli_witness_saw(&child->witness, signal->si_signo);
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo == SIGALRM || (signal->si_signo == SIGHUP && getsid(0) == getpid());
    return signal->si_pid != child->pid && !(came_to_group && getpgid(child->pid) == getpgrp());
}

int cli_child_wait(const cli_child *child)
{
    int status;
    while (waitpid(child->pid, &status, WNOHANG) != child->pid) {
        siginfo_t signal;
        if (sigwaitinfo(&child->awaited, &signal) > 0 && came_to_us_alone(child, &signal))
            kill(child->pid, signal.si_signo);
    }
    cli_witness_end(&child->witness);
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    cli_say("the program was ended by signal %d (%s)", WTERMSIG(status),
            strsignal(WTERMSIG(status)));
    return 128 + WTERMSIG(status);
}
