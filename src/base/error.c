#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

sreel_status sr_fail(sreel_error *error, sreel_status status, const char *format, ...)
{
    if (error) {
        va_list args;
        va_start(args, format);
        vsnprintf(error->message, sizeof error->message, format, args);
        va_end(args);
        error->status = status;
    }
    return status;
}

sreel_status sr_fail_io(sreel_error *error, const char *action, const char *path, int code)
{
    /* A long path is cut, so that the cause always fits. */
    return sr_fail(error, SREEL_ERR_IO, "cannot %s %.380s: %s", action, path, strerror(code));
}

sreel_status sr_fail_memory(sreel_error *error)
{
    return sr_fail(error, SREEL_ERR_MEMORY, "out of memory");
}
