#include "sink/held_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

int sr_above_standard_streams(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int high = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return high;
}

static int open_path(sr_held_file *file, int flags)
{
    int mode = file->is_write_only ? O_WRONLY : O_RDWR;
    int fd = sr_above_standard_streams(open(file->path, mode | O_CLOEXEC | flags, 0666));
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return errno;
    flock(fd, LOCK_SH | LOCK_NB);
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

char *sr_put_decimal(char *at, uint64_t number)
{
    char *end = at + 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        end++;
    for (char *digit = end; digit > at; number /= 10)
        *--digit = (char)('0' + number % 10);
    return end;
}

void sr_put_path(char path[PATH_MAX], const char *folder, uint64_t identity, const char *suffix)
{
    char *at = mempcpy(path, folder, strnlen(folder, SR_MAX_FOLDER));
    *at++ = '/';
    memcpy(sr_put_hex(at, identity), suffix, strlen(suffix) + 1);
}

bool sr_may_grow_to(uint64_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

int sr_held_file_create(sr_held_file *file, const char *folder, uint64_t identity,
                        const char *suffix)
{
    sr_put_path(file->path, folder, identity, suffix);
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

bool sr_held_file_is_gone(const sr_held_file *file)
{
    struct stat status;
    if (!file->open)
        return true;
    if (sr_held_file_is_ours(file))
        return fstat(file->fd, &status) == 0 && status.st_nlink == 0;
    return stat(file->path, &status) != 0 && errno == ENOENT;
}

int sr_held_file_append(sr_held_file *file, uint64_t *size, sr_text bytes)
{
    int code = sr_held_file_prepare(file, *size + bytes.size);
    if (code)
        return code;
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written =
            pwrite(file->fd, bytes.data + done, bytes.size - done, (off_t)(*size + done));
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno != EINTR) {
            code = errno;
            return ftruncate(file->fd, (off_t)*size) == 0 ? code : errno;
        }
    }
    *size += bytes.size;
    return 0;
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
