/** Programs that use memory, the disk and the CPU in known ways. */
#include "scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "record/injected.h"

enum { MIB = 1 << 20 };

static char *touch(size_t size)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memset(memory, 1, size);
}

/** Writes the file "data", and opens it so that no read finds it in a cache. */
static int make_data(char *bytes, size_t size)
{
    int fd = open("data", O_RDWR | O_CREAT | O_TRUNC | O_DIRECT, 0600);
    CHECK(fd >= 0 && write(fd, bytes, size) == (ssize_t)size);
    return fd;
}

/** Counters that do not compress. */
static void record_noise(int count)
{
    for (uint64_t noise = 1; count-- > 0;)
        SREEL_COUNTER("noise", (noise = noise * 6364136223846793005 + 1) >> 1);
}

static void spin_us(long us)
{
    for (clock_t end = clock() + us * CLOCKS_PER_SEC / 1000000; clock() < end;)
        continue;
}

/** Its second round finds the sites' labels known, as the quick path needs them. */
SCENARIO(start_up)
{
    for (int round = 0; round < 2; round++) {
        errno = EDOM;
        SREEL_BEGIN("allocate", NULL, SREEL_CHANNEL_STARTUP);
        touch(16 * MIB);
        record_spans(3);
        SREEL_END();
        SREEL_WORK_BEGIN("work", round, 1);
        SREEL_END();
        record_spans(2);
        CHECK(errno == EDOM);
    }
}

SCENARIO(start_up_on_disk)
{
    char *bytes = touch(4 * MIB);
    SREEL_BEGIN("save", NULL, SREEL_CHANNEL_STARTUP);
    int fd = make_data(bytes, 4 * MIB);
    SREEL_END();
    SREEL_BEGIN("load", NULL, SREEL_CHANNEL_STARTUP);
    CHECK(pread(fd, bytes, 3 * MIB, 0) == 3 * MIB);
    SREEL_END();
    SREEL_BEGIN("record", NULL, SREEL_CHANNEL_STARTUP);
    record_noise(500000);
    SREEL_END();
}

static void *flood(void *unused)
{
    for (int64_t end_ns = sreel_now_ns() + 300000000; sreel_now_ns() < end_ns;)
        record_spans(10000);
    return unused;
}

SCENARIO(flood_and_sample)
{
    run_threads(4, flood, NULL);
}

SCENARIO(registered_start_up)
{
    CHECK(sreel_register_thread(NULL) == SREEL_OK);
    start_up(arguments);
}

SCENARIO(crossing_ranges)
{
    static sreel_site first = {"first", .level = 1}, second = {"second", .level = 1};
    for (int round = 0; round < 2; round++) {
        sr_pushed early = sreel_push_(&first, NULL, NULL, 0);
        touch(16 * MIB);
        sr_pushed late = sreel_push_(&second, NULL, NULL, 0);
        sreel_pop_(early);
        touch(8 * MIB);
        sreel_pop_(late);
    }
}

/** It sets the next alarm itself, so that however slow it is, the program gets a turn. */
static void on_alarm(int signal)
{
    (void)signal;
    SREEL_BEGIN("handler");
    SREEL_END();
    ualarm(200, 0);
}

SCENARIO(measured_in_handlers)
{
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL) == 0);
    raise(SIGALRM);
    record_spans(3000);
    signal(SIGALRM, SIG_IGN);
}

SCENARIO(deep_spans)
{
    for (long i = 0; i < number(arguments[0]); i++)
        SREEL_BEGIN("deep");
    for (long i = 0; i < number(arguments[0]); i++)
        SREEL_END();
}

static bool passes(const char *shell_test)
{
    return system(shell_test) == 0; /* NOLINT(cert-env33-c) */
}

/** Makes no event. It waits until a shell's test passes, with any further files open. */
SCENARIO(silent_until)
{
    for (char **file = arguments + 1; *file; file++)
        CHECK(open(*file, O_RDONLY | O_CREAT | O_CLOEXEC, 0600) >= 0);
    touch(32 * MIB);
    for (int tries = 0; !passes(arguments[0]); tries++) {
        CHECK(tries < 1000);
        sleep_ms(10);
    }
}

SCENARIO(silent_main_thread_exits)
{
    pthread_exit(NULL);
}

/** Each step takes a mebibyte, and with "keep" never gives it back. A few run a command. */
SCENARIO(allocating_steps)
{
    for (int step = 0; step < 48; step++) {
        SREEL_STEP_BEGIN("step");
        SREEL_BEGIN("cache");
        char *memory = touch(MIB);
        SREEL_END();
        SREEL_BEGIN("compute");
        CHECK(step % 4 != 0 || passes(arguments[1]));
        SREEL_END();
        if (strcmp(arguments[0], "keep") != 0)
            munmap(memory, MIB);
        SREEL_END();
    }
}

/** Reads from the disk until a shell's test passes. */
SCENARIO(reading_steps)
{
    char *bytes = touch(4 * MIB);
    int fd = make_data(bytes, 4 * MIB);
    for (int step = 1; step % 32 != 0 || !passes(arguments[0]); step++) {
        CHECK(step < 20000);
        SREEL_STEP_BEGIN("step");
        SREEL_BEGIN("read");
        CHECK(pread(fd, bytes, 4 * MIB, 0) == 4 * MIB);
        SREEL_END();
        SREEL_END();
    }
}

SCENARIO(busy_steps)
{
    for (long step = 0; step < number(arguments[0]); step++) {
        SREEL_STEP_BEGIN("step");
        spin_us(500);
        SREEL_END();
    }
}
