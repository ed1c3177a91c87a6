/* Programs that are annotated with ROCTx. */
#include "scenario.h"
#include "stand_ins/roctx.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void range(const char *message)
{
    int pushed = roctxRangePushA(message);
    printf("%s: levels %d and %d\n", message, pushed, roctxRangePop());
}

static void *finish_request(void *id)
{
    roctxNameOsThread("finisher");
    range("on another thread");
    roctxRangeStop(*(uint64_t *)id);
    return NULL;
}

SCENARIO(ranges)
{
    errno = EDOM;
    printf("a pop too many: %d\n", roctxRangePop());
    roctxRangePushA("forward");
    uint64_t request = roctxRangeStartA("request");
    range("attention");
    uint64_t overlapping = roctxRangeStartA("overlapping");
    roctxMarkA("halfway");
    roctxRangePop();
    printf("ids %" PRIu64 " and %" PRIu64 ", errno %d\n", request, overlapping, errno);
    run_threads(1, finish_request, &request);
    range("backward");
    roctxRangeStop(overlapping);
}

SCENARIO(nests)
{
    for (long i = 0; i < number(arguments[0]); i++)
        roctxRangePushA("level");
    while (roctxRangePop() > 0)
        continue;
}

SCENARIO(reuses_a_buffer)
{
    char message[200];
    for (; *arguments; arguments++) {
        snprintf(message, sizeof message, "%s", *arguments);
        range(message);
    }
}

SCENARIO(pauses)
{
    roctxRangePushA("ends in the pause");
    roctxProfilerPause(0);
    roctxRangePop();
    range("paused");
    roctxRangePushA("begins in the pause");
    roctxProfilerResume(0);
    range("resumed");
    roctxRangePop();
}

SCENARIO(forks)
{
    roctxRangePushA("parent");
    if (fork() == 0) {
        roctxRangePop();
        range("child");
        _exit(0);
    }
    wait(NULL);
    roctxRangePop();
}

/* Prints what rocprofv3 would know of a launch inside a range: the pid, and its own clock. */
SCENARIO(launches)
{
    struct timespec now;
    roctxRangePushA("forward");
    sleep_ms(2);
    clock_gettime(CLOCK_BOOTTIME, &now);
    sleep_ms(2);
    roctxRangePop();
    printf("%d %" PRId64 "\n", getpid(), now.tv_sec * 1000000000 + now.tv_nsec);
}
