/** Threads and forked children that record until they are killed, and keep count for the test. */
#include "scenario.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MEMBERS = 128, THREADS = 2 };

/** For each member of the family, the calls that have returned. */
static _Atomic int64_t *returned;

/** A turn is a span around a sample, whose value says whose turn it is, and compresses badly. */
static void take_turns(int64_t member, int64_t turns)
{
    for (int64_t turn = 0; turn < turns; turn++) {
        int64_t noise = (int64_t)((uint64_t)(turn * turn) * 0x9E3779B97F4A7C15 >> 36);
        SREEL_BEGIN("turn");
        atomic_fetch_add(&returned[member], 1);
        SREEL_COUNTER("sample", member << 56 | turn << 28 | noise);
        atomic_fetch_add(&returned[member], 1);
        SREEL_END();
        atomic_fetch_add(&returned[member], 1);
        if (turn % 8192 == 8191)
            sleep_ms(1);
    }
}

static void *live_long(void *unused)
{
    static atomic_int threads;
    take_turns(atomic_fetch_add(&threads, 1), 1 << 27);
    return unused;
}

/** Children come and go, so that at any moment one is likely to be starting or stopping. */
SCENARIO(family)
{
    returned = mmap(NULL, MEMBERS * sizeof *returned, PROT_READ | PROT_WRITE, MAP_SHARED,
                    open(arguments[0], O_RDWR), 0);
    CHECK(returned != MAP_FAILED);
    puts("started");
    fflush(stdout);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, live_long, NULL) == 0);
    for (int member = THREADS; member < MEMBERS; member++) {
        if (fork() == 0) {
            take_turns(member, 1 << member % 16);
            (member % 3 ? exit : _exit)(0);
        }
        int status;
        CHECK(member == THREADS || (wait(&status) > 0 && status == 0));
    }
    pause();
}
