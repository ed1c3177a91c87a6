/* A spanreel session with the default settings, for programs that exit on any failure. */
#ifndef BENCH_SESSION_H
#define BENCH_SESSION_H

#include <spanreel/spanreel.h>

#include <err.h>
#include <stdlib.h>

static inline sreel_session *start_session(const char *folder)
{
    sreel_settings settings = sreel_default_settings();
    settings.file_path = folder;
    sreel_session *session;
    sreel_error error;
    if (sreel_session_create(&settings, &session, &error) != SREEL_OK ||
        sreel_session_start(session, &error) != SREEL_OK)
        errx(EXIT_FAILURE, "%s", error.message);
    return session;
}

static inline void finish_session(sreel_session *session)
{
    sreel_error error;
    if (sreel_session_stop(session, &error) != SREEL_OK)
        errx(EXIT_FAILURE, "%s", error.message);
    sreel_session_destroy(session);
}

#endif
