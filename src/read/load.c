#include "read/reader.h"

#include "base/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const sr_reader *const readers[] = {&sr_native_reader};

typedef struct loader {
    sr_builder builder;
    SR_VEC(char *) paths[SR_COUNTOF(readers)];
    size_t file_count;
} loader;

/** Gives the file to a reader. SREEL_ERR_FORMAT if none wants it. */
static sreel_status add_file(loader *self, const char *path, sreel_error *error)
{
    char head[4096];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, head, sizeof head);
    int code = errno;
    if (fd >= 0)
        close(fd);
    if (size < 0)
        return sr_fail_io(error, "read", path, code);

    sr_score best_score = SR_NOT_MINE;
    size_t best = 0;
    for (size_t i = 0; i < SR_COUNTOF(readers); i++) {
        sr_score score = readers[i]->probe(path, (sr_text){head, (size_t)size});
        if (score > best_score) {
            best_score = score;
            best = i;
        }
    }
    if (best_score == SR_NOT_MINE)
        return sr_fail(error, SREEL_ERR_FORMAT, "%.400s is %s", path,
                       size == 0 ? "empty" : "not a trace in any format that spanreel reads");
    char *copy = strdup(path);
    if (!copy || !SR_PUSH(&self->paths[best], copy)) {
        free(copy);
        return sr_fail_memory(error);
    }
    self->file_count++;
    return SREEL_OK;
}

/** One bad file does not cost the rest of its folder. */
static void add_entry(loader *self, const char *folder, const char *name)
{
    char *path = NULL;
    if (!sr_builder_check(&self->builder, asprintf(&path, "%s/%s", folder, name) >= 0))
        return;
    struct stat status;
    sreel_error error;
    /* A live file may vanish at any moment, when its process stops. */
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        add_file(self, path, &error) != SREEL_OK && access(path, F_OK) == 0)
        sr_builder_problem(&self->builder, "skipped-file", 1, 0, "%s", error.message);
    free(path);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static sreel_status add_folder(loader *self, const char *folder, sreel_error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);
    if (count < 0)
        return sr_fail_io(error, "read", folder, errno);
    size_t files_before = self->file_count;
    for (int i = 0; i < count; i++) {
        add_entry(self, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    if (self->file_count > files_before)
        return SREEL_OK;
    return sr_fail(error, SREEL_ERR_FORMAT, "the folder %.400s %s", folder,
                   count == 0 ? "is empty: nothing was recorded there"
                              : "holds no trace that can be read");
}

static sreel_status add_path(loader *self, const char *path, sreel_error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return sr_fail_io(error, "read", path, errno);
    return S_ISDIR(status.st_mode) ? add_folder(self, path, error) : add_file(self, path, error);
}

sreel_status sr_load(const char *const *paths, size_t path_count, sreel_trace **trace,
                     sreel_error *error)
{
    loader self = {0};
    sr_builder_init(&self.builder);
    sreel_status status = sr_builder_failed(&self.builder) ? sr_fail_memory(error) : SREEL_OK;
    for (size_t i = 0; i < path_count && status == SREEL_OK; i++)
        status = add_path(&self, paths[i], error);
    for (size_t i = 0; i < SR_COUNTOF(readers); i++) {
        sr_paths own = {self.paths[i].items, self.paths[i].count};
        if (status == SREEL_OK && own.count > 0)
            status = readers[i]->read(&self.builder, own, error);
        SR_EACH (path, &own)
            free(*path);
        free(own.items);
    }
    *trace = NULL;
    if (status == SREEL_OK)
        status = sr_builder_finish(&self.builder, trace, error);
    sr_builder_release(&self.builder);
    return status;
}
