#include "leftovers.h"

#include "base/macros.h"
#include "format/names.h"
#include "sink/retention.h"
#include "terminal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static bool copy(int folder, const char *name, const char *copy_name)
{
    int from = openat(folder, name, O_RDONLY | O_CLOEXEC);
    int to =
        from < 0 ? -1 : openat(folder, copy_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    ssize_t sent = -1;
    while (to >= 0 && (sent = sendfile(to, from, NULL, SR_MIB(64))) > 0)
        continue;
    if (from >= 0)
        close(from);
    return to >= 0 && close(to) == 0 && sent == 0;
}

void cli_bring_home(int folder, const char *name)
{
    char target[PATH_MAX] = "";
    if (!sr_is_live_name(name) || readlinkat(folder, name, target, sizeof target - 1) <= 0 ||
        strcmp(basename(target), name) != 0 || access(target, F_OK) != 0 ||
        sr_is_in_use(folder, name))
        return;
    char copy_name[NAME_MAX + 8];
    snprintf(copy_name, sizeof copy_name, ".%s", name);
    if (copy(folder, name, copy_name) && renameat(folder, copy_name, folder, name) == 0) {
        unlink(target);
    } else {
        cli_say("warning: %s stays where it is, as it cannot be copied: %s", target,
                strerror(errno));
        unlinkat(folder, copy_name, 0);
    }
}

static int is_snapshot(const struct dirent *entry)
{
    return sr_is_snapshot_name(entry->d_name) && entry->d_type != DT_REG; /* `sreel snapshot`'s */
}

void cli_say_snapshots(const char *path, const char *triggers)
{
    struct dirent **found;
    int count = scandir(path, &found, is_snapshot, versionsort);
    if (count > 0)
        cli_say("there %s %d snapshot%s; the newest is %s/%s", count == 1 ? "is" : "are", count,
                sr_plural((uint64_t)count, "s"), path, found[count - 1]->d_name);
    else if (*triggers)
        cli_say("there is no snapshot for --snapshot-when %s", triggers);
    for (int i = 0; i < count; i++)
        free(found[i]);
    if (count >= 0)
        free(found);
}
