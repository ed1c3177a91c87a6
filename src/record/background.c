#include "record/background.h"

#include "record/resources/sampler.h"
#include "record/window.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

/* Polling spares recording threads the system call of a wake-up. */
enum { BUSY_POLL_MS = 1, IDLE_POLL_MS = 128 };

bool sr_is_last_thread(void)
{
    enum { STATE_FIELD = 3, THREAD_COUNT_FIELD = 20 }; /* see proc(5) */
    char status[512];
    sr_read_small_file("/proc/self/stat", status, sizeof status);
    const char *field = strrchr(status, ')');
    if (!field || strncmp(field, ") Z", 3) != 0)
        return false;
    for (int number = STATE_FIELD; field && number <= THREAD_COUNT_FIELD; number++)
        field = strchr(field + 1, ' ');
    return field && strtol(field, NULL, 10) == 2; /* the dead leader, and this one */
}

static void *run(void *argument)
{
    sr_recording *recording = argument;
    prctl(PR_SET_NAME, "spanreel");
    sr_sampler *sampler = sr_sampler_create();
    unsigned poll_ms = BUSY_POLL_MS;
    for (unsigned idle_polls = 0;;) {
        uint32_t rung = atomic_load(&recording->background_bell);
        uint32_t progress = atomic_load(&recording->drain.progress);
        if (atomic_load(&recording->is_stopped))
            break;
        sr_drain_sealed(&recording->drain);
        if (atomic_load(&recording->drain.progress) != progress)
            poll_ms = BUSY_POLL_MS;
        else if (poll_ms < IDLE_POLL_MS)
            poll_ms *= 2;
        else if (idle_polls++ % 8 == 0 && sr_is_last_thread())
            break;
        unsigned sleep_ms = sr_sampler_keep_time(sampler, sr_window_keep_time(poll_ms));
        sr_bell_wait(&recording->background_bell, rung, sleep_ms);
    }
    sr_sampler_destroy(sampler);
    sr_recording_release(recording);
    return NULL;
}

bool sr_background_start(sr_recording *recording)
{
    if (atomic_exchange(&recording->has_background, true))
        return true;
    /* It inherits this mask, and so never takes a signal that was meant for the program. */
    sigset_t before;
    sr_block_signals(&before);
    pthread_t thread;
    sr_recording_retain(recording);
    bool started = pthread_create(&thread, NULL, run, recording) == 0;
    sr_restore_signals(&before);
    if (started) {
        pthread_detach(thread);
    } else {
        atomic_store(&recording->has_background, false);
        sr_recording_release(recording);
    }
    return started;
}

/** A handler runs with its own signal blocked, though it may have been removed since it began. */
bool sr_may_be_in_signal_handler(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) != 0)
            continue;
        bool has_handler = action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
        bool has_fired_once = !has_handler && (unsigned)action.sa_flags & SA_RESETHAND;
        bool was_ever_set =
            action.sa_flags != 0 && number != SIGPIPE; /* which all servers ignore */
        if (has_fired_once || (sigismember(&blocked, number) == 1 && (has_handler || was_ever_set)))
            return true;
    }
    return false;
}

bool sr_background_start_if_safe(sr_recording *recording)
{
    return atomic_load(&recording->has_background) ||
           (!sr_may_be_in_signal_handler() && sr_background_start(recording));
}
