/* Records into the folder OUTPUT. Without one, the macros run with no recording. */
#include "harness.h"
#include "session.h"

static sreel_session *session;

void contender_start(const char *output)
{
    if (output)
        session = start_session(output);
}

void contender_record(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        SREEL_BEGIN("span");
        span_body();
        SREEL_END();
    }
}

void contender_drain(void)
{
    if (session)
        finish_session(session);
}
