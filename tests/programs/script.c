/** `scenario script LINE...` does what its lines say, so that a test shows its own sequence. */
#include "scenario.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_LINE = 1000 };

static int worker = -1;

static const char *after(const char *line, const char *verb)
{
    return strncmp(line, verb, strlen(verb)) == 0 ? line + strlen(verb) : NULL;
}

/** Static sites, as only those take the quick path. */
static void begin_literal(const char *name)
{
    if (strcmp(name, "step") == 0)
        SREEL_STEP_BEGIN("step");
    else if (strcmp(name, "wanted") == 0)
        SREEL_BEGIN("wanted");
    else
        SREEL_BEGIN_DYNAMIC(name);
}

static void make_event(const char *line)
{
    const char *rest;
    errno = EDOM;
    sreel_site site = sreel_make_site(strchr(line, ' ') ? strchr(line, ' ') + 1 : "", NULL);
    if (after(line, "begin "))
        begin_literal(site.name);
    else if (after(line, "end"))
        SREEL_END();
    else if ((rest = after(line, "spans ")))
        record_spans(number(rest));
    else if ((rest = after(line, "arg ")))
        SREEL_ARGS(sreel_int("n", number(rest)));
    else if (after(line, "start "))
        sreel_async_begin(&site, 1, NULL, 0);
    else if (after(line, "stop "))
        sreel_async_end(&site, 1, NULL, 0);
    else if (after(line, "now "))
        sreel_span(&site, NULL, sreel_now_ns(), 1, NULL, 0);
    else
        CHECK(false);
    CHECK(errno == EDOM);
}

/** It makes the events that it is sent, and leaves by _exit(), as a data loader's worker does. */
static void fork_worker(void)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0);
    bool is_worker = fork() == 0;
    close(ends[!is_worker]);
    worker = ends[is_worker];
    if (!is_worker)
        return;
    for (char line[LONGEST_LINE]; read(worker, line, sizeof line) > 0;) {
        make_event(line);
        CHECK(write(worker, "", 1) == 1);
    }
    _exit(0);
}

/** The recorder cannot then tell that it is outside a handler, and starts no thread. */
static void block_a_handled_signal(void)
{
    sigset_t signals;
    sigfillset(&signals);
    CHECK(signal(SIGUSR1, _exit) != SIG_ERR && sigprocmask(SIG_BLOCK, &signals, NULL) == 0);
}

SCENARIO(script)
{
    for (const char *line; (line = *arguments++);) {
        const char *rest;
        if ((rest = after(line, "!")))
            CHECK(system(rest) == 0); /* NOLINT(cert-env33-c) */
        else if (after(line, "fork"))
            fork_worker();
        else if ((rest = after(line, "worker ")))
            CHECK(write(worker, rest, strlen(rest) + 1) > 0 && read(worker, &(char){0}, 1) == 1);
        else if (after(line, "block signals"))
            block_a_handled_signal();
        else if (after(line, "die"))
            raise(SIGKILL);
        else
            make_event(line);
    }
    int status;
    if (worker >= 0)
        CHECK(close(worker) == 0 && wait(&status) > 0 && status == 0);
}

static void step_in_handler(int signal)
{
    (void)signal;
    SREEL_STEP_BEGIN("step");
    record_spans(1);
    SREEL_END();
}

SCENARIO(steps_in_handler)
{
    for (long i = 0; i < number(arguments[0]); i++) {
        signal(SIGUSR1, step_in_handler);
        raise(SIGUSR1);
    }
}

static void *flicker(void *unused)
{
    for (int i = 0; i < 2000; i++) {
        SREEL_BEGIN("outer");
        SREEL_BEGIN("wanted");
        record_spans(3);
        SREEL_END();
        SREEL_END();
    }
    return unused;
}

SCENARIO(flickering_threads)
{
    run_threads(4, flicker, NULL);
}

SCENARIO(session_with_steps)
{
    sreel_settings settings = sreel_default_settings();
    settings.file_path = "run.sreel";
    settings.steps = "1:2";
    settings.duration = 3600;
    sreel_session *session;
    CHECK(sreel_session_create(&settings, &session, NULL) == SREEL_OK);
    for (int round = 0; round < 2; round++) {
        CHECK(sreel_session_start(session, NULL) == SREEL_OK);
        for (long step = 0; step < 4; step++) {
            SREEL_STEP_BEGIN("step");
            record_spans(1L << step);
            SREEL_END();
        }
        CHECK(sreel_session_stop(session, NULL) == SREEL_OK);
    }
    sreel_session_destroy(session);
}
