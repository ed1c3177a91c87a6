/** The folder of a recording, which may be removed while it is in use. */
#ifndef SR_BASE_FOLDER_H
#define SR_BASE_FOLDER_H

#include <limits.h>

/** Leaves room for our file names. */
enum { SR_MAX_FOLDER = PATH_MAX - 64 };

/**
 * Makes it and its parents, if they are missing. Returns 0 or an errno. Safe in a signal handler.
 */
int sr_make_folder(const char *folder);

#endif
