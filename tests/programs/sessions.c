/** Programs that run their own sessions. */
#include "scenario.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static sreel_session *create(const char *path)
{
    sreel_settings settings = sreel_default_settings();
    settings.file_path = path;
    settings.process_name = "named by settings";
    settings.buffer_mb = 2;
    sreel_session *session;
    CHECK(sreel_session_create(&settings, &session, NULL) == SREEL_OK);
    return session;
}

SCENARIO(restart)
{
    sreel_session *session = create(arguments[0]);
    record_spans(1000);
    CHECK(sreel_session_start(session, NULL) == SREEL_OK);
    record_spans(100);
    CHECK(sreel_session_stop(session, NULL) == SREEL_OK);
    CHECK(sreel_session_stop(session, NULL) == SREEL_OK);
    record_spans(1000);
    CHECK(sreel_session_start(session, NULL) == SREEL_OK);
    record_spans(20);
    puts(sreel_session_path(session));
    sreel_session_destroy(session);
}

/** Prints what each call says, and records on. */
SCENARIO(start_and_report)
{
    sreel_error error = {0};
    sreel_settings settings = sreel_default_settings();
    settings.file_path = arguments[0];
    sreel_session *session;
    if (sreel_session_create(&settings, &session, &error) == SREEL_OK)
        sreel_session_start(session, &error);
    record_spans(10);
    puts(error.message);
    sreel_session_destroy(session);
}

SCENARIO(status)
{
    sreel_error error = {0};
    record_spans(10);
    sreel_recorder_status(&error);
    puts(error.message);
}

SCENARIO(two_sessions)
{
    sreel_session *first = create(arguments[0]);
    sreel_session *second = create(arguments[1]);
    CHECK(sreel_session_start(first, NULL) == SREEL_OK);
    CHECK(sreel_session_start(first, NULL) == SREEL_ERR_STATE);
    CHECK(sreel_session_start(second, NULL) == SREEL_ERR_STATE);
    CHECK(sreel_session_start(NULL, NULL) == SREEL_ERR_ARGUMENT);
    sreel_session_destroy(second);
    record_spans(3);
    sreel_session_destroy(first);
}

/** Flushes with a span open, several times within one chunk, and dies. */
SCENARIO(flushes)
{
    sreel_session *session = create(arguments[0]);
    CHECK(sreel_session_start(session, NULL) == SREEL_OK);
    SREEL_THREAD_NAME("flusher");
    SREEL_BEGIN("around");
    for (int i = 0; i < 3; i++) {
        record_spans(10);
        CHECK(sreel_session_flush(session, NULL) == SREEL_OK);
    }
    record_spans(10);
    SREEL_END();
    if (arguments[1])
        _exit(0);
    sreel_session_destroy(session);
}

SCENARIO(session_forks)
{
    sreel_session *session = create(arguments[0]);
    CHECK(sreel_session_start(session, NULL) == SREEL_OK);
    pid_t child = fork();
    record_spans(child == 0 ? 5 : 30);
    CHECK(child == 0 || waitpid(child, NULL, 0) == child);
    sreel_session_destroy(session);
}

static atomic_bool is_done;

static void *record_pairs(void *unused)
{
    for (long i = 0; !atomic_load(&is_done); i++) {
        SREEL_SCOPE("outer");
        record_spans(100);
        if (i % 16 == 0)
            sleep_ms(1);
    }
    return unused;
}

SCENARIO(stop_while_recording)
{
    pthread_t threads[4];
    sreel_session *session = create(arguments[0]);
    for (size_t i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, record_pairs, NULL) == 0);
    for (long round = 0; round < 100; round++) {
        CHECK(sreel_session_start(session, NULL) == SREEL_OK);
        SREEL_BEGIN("round");
        sleep_ms(round % 3);
        CHECK(sreel_session_flush(session, NULL) == SREEL_OK);
        SREEL_END();
        CHECK(sreel_session_stop(session, NULL) == SREEL_OK);
    }
    atomic_store(&is_done, true);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    sreel_session_destroy(session);
}
