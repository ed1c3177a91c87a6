#include "base/folder.h"

#include "base/macros.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

static bool make_one(const char *path)
{
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

/** Apart, since its buffer is much of a signal handler's stack. */
static SR_NOINLINE bool make_parents(const char *folder)
{
    char path[PATH_MAX];
    *stpncpy(path, folder, SR_MAX_FOLDER) = '\0';
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (!make_one(path))
            return false;
        *slash = '/';
    }
    return true;
}

int sr_make_folder(const char *folder)
{
    return make_one(folder) || (errno == ENOENT && make_parents(folder) && make_one(folder))
               ? 0
               : errno;
}
