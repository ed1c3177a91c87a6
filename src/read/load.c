#include "read/load.h"

#include "base/error.h"
#include "format/names.h"
#include "read/reader.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FOLDER_DEPTH = 4 };

typedef struct loader {
    sr_builder builder;
    sr_progress_function *progress;
    SR_VEC(sr_source) sources[SR_MAX_READERS];
    sr_interner files; /* by device and inode, so that one named twice is read once */
    size_t found;
    bool skips_unreadable;
    sr_paths *listed; /* if not NULL, files are put here and left unopened */
} loader;

static bool is_only_of_this_file(sreel_status status)
{
    return status == SREEL_ERR_FORMAT || status == SREEL_ERR_IO;
}

static void note_skipped(sr_builder *builder, const sreel_error *why)
{
    sr_builder_problem(builder, "skipped-file", 1, 0, "%s", why->message);
}

static sreel_status fail_for_damage(const sr_input *input, sreel_error *error)
{
    return sr_fail(error, SREEL_ERR_FORMAT, "%.380s has nothing that can be read: %s", input->path,
                   input->damage);
}

sreel_status sr_read_source(sr_builder *builder, sr_source *source, sr_read_function *read,
                            void *context, sreel_error *error)
{
    sr_input *input = &source->input;
    sr_progress_function *progress = input->progress;
    sreel_error own;
    sreel_status status = input->top ? SREEL_OK : sr_input_open(input, source->path, &own);
    input->progress = progress;
    if (status == SREEL_OK)
        status = read(builder, input, context, &own);
    if (input->failure)
        status = sr_fail_io(&own, "read", input->path, input->failure);
    else if (input->damage && status == SREEL_ERR_FORMAT)
        fail_for_damage(input, &own);
    else if (input->damage)
        sr_builder_problem(builder, "broken-stream", 1, 0,
                           "in %s, %s, by byte %" PRIu64 "; what came before was read", input->path,
                           input->damage, input->file_offset);
    sr_input_close(input);

    if (sr_builder_failed(builder))
        return sr_fail(error, builder->failure.status, "%.200s: %s", input->path,
                       builder->failure.message);
    builder->sources_read += status == SREEL_OK;
    if (status == SREEL_OK || (!source->was_named && is_only_of_this_file(status))) {
        /* A live file may vanish at any moment, when its process stops. */
        if (status != SREEL_OK && access(source->path, F_OK) == 0)
            note_skipped(builder, &own);
        return SREEL_OK;
    }
    return sr_fail(error, status, "%s", own.message);
}

static sreel_status choose_reader(sr_source *source, size_t *chosen, sreel_error *error)
{
    sr_input *input = &source->input;
    sreel_status status = sr_input_open(input, source->path, error);
    if (status != SREEL_OK)
        return status;
    sr_text head = sr_input_peek(input, SR_PROBE_SIZE);
    sr_score best = SR_NOT_MINE;
    for (size_t i = 0; sr_readers[i]; i++) {
        sr_score score = sr_readers[i]->probe(source->path, head);
        if (score > best) {
            best = score;
            *chosen = i;
        }
    }
    if (best != SR_NOT_MINE)
        return SREEL_OK;
    if (input->damage)
        return fail_for_damage(input, error);
    return sr_fail(error, SREEL_ERR_FORMAT, "%.400s is %s", input->path,
                   head.size == 0 ? "empty" : "not a trace in any format that spanreel reads");
}

static sreel_status list_file(loader *self, const char *path)
{
    char *copy = strdup(path);
    if (!copy || !SR_PUSH(self->listed, copy)) {
        sr_builder_check(&self->builder, false);
        free(copy);
    }
    self->found++;
    return SREEL_OK;
}

static sreel_status add_file(loader *self, const char *path, bool was_named, sreel_error *error)
{
    if (self->listed)
        return list_file(self, path);
    sr_source source = {.path = strdup(path), .was_named = was_named};
    size_t reader = 0;
    sreel_status status =
        source.path ? choose_reader(&source, &reader, error) : sr_fail_memory(error);
    /* A folder may have more files than a process may have open. */
    if (status != SREEL_OK || source.input.is_file)
        sr_input_close(&source.input);
    source.input.progress = self->progress;
    if (status == SREEL_OK && SR_PUSH(&self->sources[reader], source)) {
        self->found++;
        return SREEL_OK;
    }
    sr_input_close(&source.input);
    free(source.path);
    return status == SREEL_OK ? sr_fail_memory(error) : status;
}

static bool is_new(loader *self, const struct stat *status)
{
    uint64_t key[] = {status->st_dev, status->st_ino};
    bool is_new = sr_interner_add(&self->files, key, sizeof key) != SR_SEEN_BEFORE;
    self->found += !is_new;
    return is_new;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/** Returns the count of its entries, or -1. One bad file does not cost the rest. */
static int add_folder(loader *self, const char *folder, int depth) /* NOLINT(misc-no-recursion) */
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);
    bool is_recording = false;
    for (int i = 0; i < count; i++)
        is_recording |= sr_is_recording_name(entries[i]->d_name);
    for (int i = 0; i < count; i++) {
        char *path = NULL;
        struct stat status;
        sreel_error error;
        if (!(is_recording && sr_repeats_recording(entries[i]->d_name)) &&
            sr_builder_check(&self->builder,
                             asprintf(&path, "%s/%s", folder, entries[i]->d_name) >= 0)) {
            if (stat(path, &status) != 0 || !is_new(self, &status))
                status.st_mode = 0;
            if (S_ISDIR(status.st_mode) && depth < MAX_FOLDER_DEPTH)
                add_folder(self, path, depth + 1);
            else if (S_ISREG(status.st_mode) && add_file(self, path, false, &error) != SREEL_OK &&
                     access(path, F_OK) == 0)
                note_skipped(&self->builder, &error);
            free(path);
        }
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return count;
}

static sreel_status fail_for_folder(const loader *self, const char *folder, sreel_error *error)
{
    const sreel_trace *trace = self->builder.trace;
    const char *why =
        trace->problems.count ? sr_string_text(trace, SR_LAST(&trace->problems).message).data : "";
    if (self->skips_unreadable && *why)
        return sr_fail(error, SREEL_ERR_FORMAT, "%s", why);
    return sr_fail(error, SREEL_ERR_FORMAT, "the folder %.100s holds no trace that can be read%s%s",
                   folder, *why ? ": " : "", why);
}

static sreel_status add_path(loader *self, const char *path, sreel_error *error)
{
    struct stat status;
    if (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status))
        return sr_fail_io(error, "read", path, errno);
    if (!is_new(self, &status))
        return SREEL_OK;
    if (self->listed && !S_ISDIR(status.st_mode) &&
        (!S_ISREG(status.st_mode) || !strcmp(path, "-")))
        return sr_fail(error, SREEL_ERR_ARGUMENT, "%.400s can be read only once", path);
    if (!S_ISDIR(status.st_mode))
        return add_file(self, path, !self->skips_unreadable, error);
    size_t found_before = self->found;
    int entries = add_folder(self, path, 1);
    if (entries < 0)
        return sr_fail_io(error, "read", path, errno);
    if (entries == 0)
        return sr_fail(error, SREEL_ERR_FORMAT,
                       "the folder %.400s is empty: nothing was recorded there", path);
    return self->found > found_before ? SREEL_OK : fail_for_folder(self, path, error);
}

static void add_path_or_skip(loader *self, const char *path)
{
    sreel_error why;
    bool has_vanished = access(path, F_OK) != 0 && sr_is_live_name(path);
    if (!has_vanished && add_path(self, path, &why) != SREEL_OK)
        note_skipped(&self->builder, &why);
}

static sreel_status run_reader(sr_builder *builder, const sr_reader *reader, sr_sources sources,
                               sreel_error *error)
{
    if (reader->read_all)
        return reader->read_all(builder, sources, error);
    sreel_status status = SREEL_OK;
    for (size_t i = 0; i < sources.count && status == SREEL_OK; i++) {
        sr_builder_begin_input(builder, sources.items[i].path);
        status = sr_read_source(builder, &sources.items[i], reader->read, NULL, error);
    }
    return status;
}

sreel_status sr_load(const char *const *paths, size_t path_count, sr_load_options options,
                     sreel_trace **trace, sreel_error *error)
{
    loader self = {.progress = options.progress, .skips_unreadable = options.skips_unreadable};
    sr_builder_init(&self.builder);
    self.builder.keeps_args = !options.skips_args;
    if (options.threads)
        self.builder.threads = options.threads;
    if (options.max_bytes)
        self.builder.max_bytes = options.max_bytes;
    sreel_status status = sr_builder_failed(&self.builder) ? sr_fail_memory(error) : SREEL_OK;
    for (size_t i = 0; i < path_count && status == SREEL_OK; i++)
        if (options.skips_unreadable)
            add_path_or_skip(&self, paths[i]);
        else
            status = add_path(&self, paths[i], error);
    for (size_t i = 0; sr_readers[i]; i++) {
        sr_sources sources = {self.sources[i].items, self.sources[i].count};
        if (status == SREEL_OK && sources.count > 0)
            status = run_reader(&self.builder, sr_readers[i], sources, error);
        SR_EACH (source, &sources) {
            sr_input_close(&source->input);
            free(source->path);
        }
        free(sources.items);
    }
    *trace = NULL;
    if (status == SREEL_OK && self.builder.sources_read == 0)
        status = fail_for_folder(&self, paths[0], error);
    if (status == SREEL_OK)
        status = sr_builder_finish(&self.builder, trace, error);
    sr_builder_release(&self.builder);
    sr_interner_release(&self.files);
    return status;
}

bool sr_list_files(const char *const *paths, size_t path_count, sr_paths *files)
{
    loader self = {.listed = files};
    sr_builder_init(&self.builder);
    bool ok = true;
    for (size_t i = 0; ok && i < path_count; i++)
        ok = !sr_builder_failed(&self.builder) && add_path(&self, paths[i], NULL) == SREEL_OK;
    ok = ok && !sr_builder_failed(&self.builder);
    sr_builder_release(&self.builder);
    sr_interner_release(&self.files);
    return ok;
}

void sr_paths_release(sr_paths *paths)
{
    SR_EACH (path, paths)
        free(*path);
    free(paths->items);
    *paths = (sr_paths){0};
}

int64_t sr_rank_is_untold(sr_input *input)
{
    (void)input;
    return SR_RANK_UNTOLD;
}

int64_t sr_peek_rank(const char *path)
{
    sr_source source = {.path = (char *)path};
    size_t chosen = 0;
    int64_t rank = SR_NOT_A_TRACE;
    if (choose_reader(&source, &chosen, NULL) == SREEL_OK)
        rank = sr_readers[chosen]->peek_rank ? sr_readers[chosen]->peek_rank(&source.input)
                                             : SR_NO_RANK;
    sr_input_close(&source.input);
    return rank;
}
