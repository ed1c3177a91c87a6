/** Registered threads that die at their first system call, and count the locks that they take. */
#include "scenario.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { THREADS = 2, NAMES = 300 };

static _Thread_local bool is_forbidden;
static atomic_long locks_taken, threads_done;

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
__attribute__((visibility("default"))) int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    static int (*_Atomic real)(pthread_mutex_t *);
    if (!real) {
        int (*found)(pthread_mutex_t *);
        *(void **)&found = dlsym(RTLD_NEXT, "pthread_mutex_lock");
        real = found;
    }
    locks_taken += is_forbidden;
    return real(mutex);
}
#endif

/** Leaves the thread only ppoll(), to sleep in. */
static void forbid_system_calls(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ppoll, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) == 0);
    is_forbidden = true;
}

/** Ten events a round, of every kind, with names and keys that are new. */
static void *record_in_real_time(void *arguments)
{
    long rounds = number(((char **)arguments)[0]);
    if (!((char **)arguments)[1])
        CHECK(sreel_register_thread(NULL) == SREEL_OK);
    forbid_system_calls();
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
    for (;;)
        syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
    return NULL;
}

/** A second argument leaves out the registering. */
SCENARIO(real_time)
{
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&(pthread_t){0}, NULL, record_in_real_time, arguments) == 0);
    while (threads_done < THREADS)
        sleep_ms(1);
    printf("%ld\n", (long)locks_taken);
}
