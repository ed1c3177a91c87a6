#ifndef SR_BASE_ERROR_H
#define SR_BASE_ERROR_H

#include "base/macros.h"

#include <spanreel/common.h>

/** Fills in `error`, unless it is NULL, and returns `status`. */
SR_PRINTF(3, 4)
sreel_status sr_fail(sreel_error *error, sreel_status status, const char *format, ...);

/** "cannot ACTION PATH: " and the text of `code`, an errno. */
sreel_status sr_fail_io(sreel_error *error, const char *action, const char *path, int code);

sreel_status sr_fail_memory(sreel_error *error);

#endif
