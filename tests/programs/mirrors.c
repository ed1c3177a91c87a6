/** For the NVTX and ftrace back ends, and CUDA events with no CUDA. */
#include "scenario.h"

#include <spanreel/cuda.h>

#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/** Each argument names an event of each kind. */
SCENARIO(named_events)
{
    for (char **name = arguments; *name; name++) {
        sreel_site site = sreel_make_site(*name, NULL);
        SREEL_SCOPE_DYNAMIC(*name);
        sreel_async_begin(&site, UINT64_MAX, NULL, 0);
        sreel_instant(&site, NULL, 0);
        sreel_counter_int(&site, INT64_MIN);
        sleep_ms(1); /* ftrace counts in microseconds */
        sreel_async_end(&site, UINT64_MAX, NULL, 0);
    }
}

SCENARIO(float_samples)
{
    for (char **value = arguments; *value; value++)
        SREEL_COUNTER("value", strtod(*value, NULL));
}

/** With events that no mirror takes. */
static void use_up_chunks(int events)
{
    for (int i = 0; i < events; i++)
        sreel_span(NULL, NULL, sreel_now_ns(), 0, NULL, 0);
}

static void *record_with_no_room(void *limit)
{
    use_up_chunks(200000);
    SREEL_BEGIN("dropped");
    SREEL_BEGIN("filtered", NULL, 0, 100);
    SREEL_BEGIN("dropped inside");
    SREEL_ASYNC_BEGIN("dropped async", 1);
    SREEL_END();
    SREEL_END();
    CHECK(setrlimit(RLIMIT_FSIZE, limit) == 0);
    use_up_chunks(5000); /* the thread asks for room again only once in a while */
    SREEL_BEGIN("kept");
    SREEL_END();
    SREEL_ARGS(sreel_int("of the dropped span", 1));
    pid_t child = fork();
    SREEL_END();
    if (child == 0)
        _exit(0);
    CHECK(waitpid(child, NULL, 0) == child);
    SREEL_ASYNC_END("dropped async", 1);
    return NULL;
}

/** No file can grow, so the thread runs out of chunks until the limit is lifted. */
SCENARIO(no_room)
{
    SREEL_SCOPE("main");
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, limit.rlim_max}) == 0);
    run_threads(1, record_with_no_room, &limit);
}

static pthread_barrier_t turn;

static void *outlive_a_recording(void *unused)
{
    SREEL_BEGIN("open in another thread");
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    SREEL_BEGIN("open at the thread's exit");
    return unused;
}

SCENARIO(stops_with_spans_open)
{
    sreel_settings settings = sreel_default_settings();
    settings.file_path = "run.sreel";
    settings.nvtx_backend = !arguments[0];
    settings.ftrace_backend = !settings.nvtx_backend;
    settings.ftrace_path = arguments[0];
    sreel_session *session;
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    CHECK(sreel_session_create(&settings, &session, NULL) == SREEL_OK);
    CHECK(sreel_session_start(session, NULL) == SREEL_OK);
    SREEL_BEGIN("open at the stop");
    SREEL_ASYNC_BEGIN("async", 1);
    CHECK(pthread_create(&thread, NULL, outlive_a_recording, NULL) == 0);
    pthread_barrier_wait(&turn);
    CHECK(sreel_session_stop(session, NULL) == SREEL_OK);
    SREEL_INSTANT("between");
    CHECK(sreel_session_start(session, NULL) == SREEL_OK);
    SREEL_END();
    SREEL_ASYNC_END("async", 1);
    pthread_barrier_wait(&turn);
    pthread_join(thread, NULL);
    CHECK(sreel_recorder_status(NULL) == SREEL_OK);
    sreel_session_destroy(session);
    if (arguments[0] && arguments[1])
        CHECK(rmdir(arguments[0]) == 0);
}

SCENARIO(reuses_descriptors)
{
    SREEL_INSTANT("before");
    take_over_descriptors(arguments[0]);
    SREEL_INSTANT("after");
}

SCENARIO(many_async)
{
    for (long i = 0; i < number(arguments[0]); i++)
        SREEL_ASYNC_BEGIN("request", i);
    for (long i = 0; i < number(arguments[0]); i++)
        SREEL_ASYNC_END("request", i);
}

/** Prints the status of a span on the default stream. */
SCENARIO(cuda_span)
{
    sreel_site site = sreel_make_site("work", NULL);
    sreel_cuda_span span = 1;
    sreel_error error = {0};
    for (int i = 0; i < 3; i++) {
        sreel_cuda_begin(&site, NULL, &span, &error);
        CHECK(span == 0 && sreel_cuda_end(span, NULL) == SREEL_OK);
    }
    puts(error.message);
}
