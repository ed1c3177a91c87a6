/** Children that are forked in awkward ways. */
#include "scenario.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void wait_for_children(void)
{
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
}

/** No atfork handler runs. The child leaves by exit(), which must not stop its parent. */
SCENARIO(raw_fork)
{
    record_spans(1);
    long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    record_spans(100000);
    if (child != 0) {
        wait_for_children();
        record_spans(1);
    }
}

enum { FORKS = 30 };

static volatile sig_atomic_t forks_made, is_child, child_returns;

/** It sets the next alarm itself, so that slow forks neither pile up nor come after the last. */
static void fork_now(int unused)
{
    (void)unused;
    forks_made++;
    is_child = fork() == 0;
    if (is_child && !child_returns) {
        SREEL_INSTANT("child");
        _exit(0);
    }
    if (!is_child && forks_made < FORKS)
        ualarm(2000, 0);
}

/** Prints the spans of the parent, and the count of its children. */
SCENARIO(fork_in_handler)
{
    long spans = 1;
    record_spans(1);
    child_returns = (sig_atomic_t)number(arguments[0]);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = fork_now}, NULL);
    ualarm(2000, 0);
    for (; forks_made < FORKS && !is_child; spans++)
        record_spans(1);
    if (is_child) {
        SREEL_INSTANT("child");
        _exit(0);
    }
    wait_for_children();
    printf("%ld %d\n", spans, (int)forks_made);
}

SCENARIO(child_cannot_write)
{
    record_spans(1);
    if (fork() == 0) {
        CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
        record_spans(1000);
        _exit(0);
    }
    wait_for_children();
}

SCENARIO(child_of_many_names)
{
    for (int i = 0; i < 20000; i++) {
        char name[32];
        snprintf(name, sizeof name, "name %d", i);
        SREEL_SCOPE_DYNAMIC(name);
    }
    record_spans(1);
    if (fork() == 0) {
        record_spans(1);
        _exit(0);
    }
    wait_for_children();
}
