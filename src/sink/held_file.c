#include "sink/held_file.h"

#include "base/macros.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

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

static int open_path(sr_held_file *file, int flags)
{
    int fd = open(file->path, (file->is_write_only ? O_WRONLY : O_RDWR) | O_CLOEXEC | flags, 0666);
    if (fd >= 0 && fd <= STDERR_FILENO) {
        /* The program closed a standard stream; what it prints must not land in our file. */
        int low = fd;
        fd = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(low);
    }
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return errno;
    file->open = true;
    file->fd = fd;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    return 0;
}

bool sr_held_file_is_ours(const sr_held_file *file)
{
    struct stat status;
    return fstat(file->fd, &status) == 0 && status.st_dev == file->device &&
           status.st_ino == file->inode;
}

char *sr_put_hex(char *at, uint64_t number)
{
    for (int shift = 60; shift >= 0; shift -= 4)
        *at++ = "0123456789abcdef"[number >> shift & 0xF];
    return at;
}

bool sr_may_grow_to(uint64_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

int sr_held_file_create(sr_held_file *file, const char *folder, uint64_t identity,
                        const char *suffix)
{
    char *at = stpncpy(file->path, folder, SR_MAX_FOLDER);
    *at++ = '/';
    memcpy(sr_put_hex(at, identity), suffix, strlen(suffix) + 1);
    return open_path(file, O_CREAT | O_EXCL);
}

int sr_held_file_open_to_write(sr_held_file *file, const char *path)
{
    *stpncpy(file->path, path, sizeof file->path - 1) = '\0';
    file->is_write_only = true;
    return open_path(file, 0);
}

int sr_held_file_prepare(sr_held_file *file, uint64_t size)
{
    if (!file->open)
        return EBADF;
    if (!sr_may_grow_to(size))
        return EFBIG;
    return sr_held_file_is_ours(file) ? 0 : open_path(file, 0);
}

void sr_held_file_close(sr_held_file *file)
{
    if (file->open && sr_held_file_is_ours(file))
        close(file->fd);
    file->open = false;
}

void sr_held_file_remove(sr_held_file *file)
{
    if (file->open)
        unlink(file->path);
    sr_held_file_close(file);
}
