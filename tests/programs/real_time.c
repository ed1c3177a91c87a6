/** Registered threads that die at their first system call, and count the locks that they take. */
#include "scenario.h"
#include "strict_thread.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 2, NAMES = 300 };

static atomic_long threads_done;

/** Ten events a round, of every kind, with names and keys that are new. */
static void *record_in_real_time(void *arguments)
{
    long rounds = number(((char **)arguments)[0]);
    if (!((char **)arguments)[1])
        CHECK(sreel_register_thread(NULL) == SREEL_OK);
    forbid_waiting();
    for (long round = 0; round < rounds; round++) {
        char name[32];
        snprintf(name, sizeof name, "name %ld", round % NAMES);
        SREEL_WORK_BEGIN("work", round, 1);
        SREEL_BEGIN_DYNAMIC(name);
        SREEL_ASYNC_BEGIN("async", (uint64_t)(uintptr_t)name);
        SREEL_COUNTER("counter", round);
        SREEL_INSTANT("instant");
        SREEL_ASYNC_END("async", (uint64_t)(uintptr_t)name);
        SREEL_END();
        SREEL_END();
        record_spans(1);
    }
    threads_done++;
    sleep_for_good();
}

/** A second argument leaves out the registering. */
SCENARIO(real_time)
{
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&(pthread_t){0}, NULL, record_in_real_time, arguments) == 0);
    while (threads_done < THREADS)
        sleep_ms(1);
    printf("%ld\n", forbidden_locks_taken());
}
