/** Programs that die, fork, crowd and interrupt the recorder. */
#include "scenario.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

SCENARIO(die)
{
    SREEL_BEGIN("doomed");
    record_spans(number(arguments[1]));
    if (strcmp(arguments[0], "exec") == 0)
        execl("/proc/self/exe", "scenario", "spans", "7", NULL);
    if (strcmp(arguments[0], "_exit") == 0)
        _exit(0);
    int fatal = strcmp(arguments[0], "kill") == 0 ? SIGKILL : SIGSEGV;
    signal(fatal, SIG_DFL);
    raise(fatal);
}

static void *record_and_count(void *counts)
{
    static atomic_int threads;
    _Atomic int64_t *count = (_Atomic int64_t *)counts + atomic_fetch_add(&threads, 1);
    for (;;) {
        record_spans(1);
        atomic_fetch_add_explicit(count, 1, memory_order_release);
        if (*count % 4096 == 0)
            sleep_ms(1);
    }
    return NULL;
}

/** Two threads record until they are killed, and count their spans in a file of two int64. */
SCENARIO(endless)
{
    void *counts =
        mmap(NULL, 16, PROT_READ | PROT_WRITE, MAP_SHARED, open(arguments[0], O_RDWR), 0);
    CHECK(counts != MAP_FAILED);
    run_threads(2, record_and_count, counts);
}

static atomic_bool is_done;

static void *record_until_done(void *unused)
{
    for (long i = 0; !atomic_load(&is_done); i++) {
        char name[32];
        snprintf(name, sizeof name, "busy %ld", i % 1000);
        SREEL_SCOPE_DYNAMIC(name);
        if (i % 100 == 0)
            sleep_ms(1);
    }
    return unused;
}

SCENARIO(forks)
{
    pthread_t busy;
    CHECK(pthread_create(&busy, NULL, record_until_done, NULL) == 0);
    SREEL_BEGIN("parent");
    for (long i = 0; i < number(arguments[0]); i++) {
        pid_t child = fork();
        if (child == 0) {
            record_spans(number(arguments[1]));
            SREEL_END(); /* the parent's */
            _exit(0);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    SREEL_END();
    atomic_store(&is_done, true);
    pthread_join(busy, NULL);
}

static atomic_long handled;

static void on_alarm(int unused)
{
    (void)unused;
    SREEL_SCOPE_DYNAMIC("handler");
    atomic_fetch_add(&handled, 1);
}

/** Prints the spans emitted by the loop, and by a handler that interrupts it, or malloc. */
SCENARIO(signals)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    long spans = 0;
    for (long alarms = 0; atomic_load(&handled) < 5000;) {
        /* One at a time: where a signal takes longer than the period, this loop would starve. */
        if (atomic_load(&handled) == alarms && alarms++ < 5000)
            ualarm(50, 0);
        void *volatile block = malloc(5000);
        free(block);
        if (atomic_load(&handled) >= number(arguments[0])) {
            record_spans(10);
            spans += 10;
        }
    }
    printf("%ld %ld\n", spans, atomic_load(&handled));
}

static pthread_barrier_t all_started;

static void *record_in_crowd(void *count)
{
    SREEL_SCOPE("thread");
    pthread_barrier_wait(&all_started);
    record_spans(number(count));
    return NULL;
}

/** So many waves, of so many threads at once, of so many spans. */
SCENARIO(threads)
{
    pthread_barrier_init(&all_started, NULL, (unsigned)number(arguments[1]));
    for (long wave = 0; wave < number(arguments[0]); wave++)
        run_threads(number(arguments[1]), record_in_crowd, arguments[2]);
    if (arguments[3])
        _exit(0); /* which leaves the live file, at the largest that it has been */
}

static void end_late(void *unused)
{
    (void)unused;
    SREEL_END();
    record_spans(1);
}

static void *leave_span_open(void *key)
{
    SREEL_BEGIN("ended by a destructor");
    pthread_setspecific(*(pthread_key_t *)key, key);
    return NULL;
}

SCENARIO(late_destructor)
{
    pthread_key_t key;
    pthread_key_create(&key, end_late);
    run_threads(3, leave_span_open, &key);
}

SCENARIO(main_thread_exits)
{
    record_spans(5);
    pthread_exit(NULL);
}

/** Closes our descriptors, gives their numbers to its own file, and moves away. */
SCENARIO(closes_descriptors)
{
    sreel_settings settings = sreel_default_settings();
    sreel_session *session;
    CHECK(sreel_session_create(&settings, &session, NULL) == SREEL_OK);
    CHECK(sreel_session_start(session, NULL) == SREEL_OK);
    record_spans(100000);
    CHECK(sreel_session_flush(session, NULL) == SREEL_OK); /* nothing can guard a write under way */
    take_over_descriptors(arguments[0]);
    CHECK(chdir("/") == 0);
    record_spans(100000);
    sreel_session_destroy(session);
}

SCENARIO(file_size_limit)
{
    rlim_t limit = (rlim_t)number(arguments[0]);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit}) == 0);
    for (long i = 0; i < number(arguments[1]); i++) {
        SREEL_SCOPE("span");
        SREEL_COUNTER("noise", (uint64_t)(i * i) * 0x9E3779B97F4A7C15 >> 8);
    }
    sreel_error error = {0};
    sreel_recorder_status(&error);
    puts(error.message);
}

/** With every signal blocked, the recorder cannot tell that this is no handler. */
SCENARIO(blocks_signals)
{
    sigset_t all;
    sigfillset(&all);
    signal(SIGALRM, on_alarm);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    record_spans(number(arguments[0]));
}

/** The process's first event comes from a one-shot handler, which must not start a thread. */
SCENARIO(one_shot_handler)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = (int)SA_RESETHAND},
              NULL);
    raise(SIGUSR1);
    struct stat tasks;
    CHECK(stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3);
}
