/** Threads that we start inside other people's programs. */
#ifndef SR_BASE_OWN_THREAD_H
#define SR_BASE_OWN_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/** It is detached, and has every signal blocked, so it never takes one meant for the program. */
static inline bool sr_start_own_thread(void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool has_started = pthread_create(&thread, NULL, run, argument) == 0;
    if (has_started)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_started;
}

#endif
