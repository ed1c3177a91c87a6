#include "base/error.h"
#include "base/interner.h"
#include "base/quote.h"
#include "child.h"
#include "command.h"
#include "format/names.h"
#include "injection.h"
#include "leftovers.h"
#include "read/native/notes.h"
#include "record/settings.h"
#include "sink/ftrace.h"
#include "sink/nvtx.h"
#include "sink/retention.h"
#include "terminal.h"
#include "unseen.h"
#include "window.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OWN_OPTIONS = 4, MAX_SETTINGS = 64 };

static const char *output, *force, *append, *list;

static struct {
    char flag[SR_MAX_SETTING_SPELLING]; /* "--buffer-mb" */
    char help[160];
    cli_values values;
} setting_flags[MAX_SETTINGS];

static const cli_option *options(void)
{
    static cli_option table[OWN_OPTIONS + MAX_SETTINGS + 1] = {
        {"output", 'o', "DIR", "the folder to record into (default: PROGRAM.sreel)",
         .value = &output},
        {"force", 'f', NULL, "replace the recording in that folder", .value = &force},
        {"append", 0, NULL, "add to the recording in that folder", .value = &append},
        {"list", 0, NULL, "list the domains and operations that --trace takes", .value = &list},
    };
    for (size_t i = 0; i < SR_MIN(sr_setting_count, MAX_SETTINGS); i++) {
        const sr_setting *setting = &sr_settings[i];
        char *flag = setting_flags[i].flag;
        snprintf(flag, sizeof setting_flags[i].flag, "--%s", setting->name);
        for (char *underscore = flag; (underscore = strchr(underscore, '_'));)
            *underscore = '-';
        snprintf(setting_flags[i].help, sizeof setting_flags[i].help,
                 setting->default_value ? "%s (default: %s)" : "%s", setting->help,
                 setting->default_value);
        table[OWN_OPTIONS + i] =
            (cli_option){flag + 2,
                         0,
                         setting->value_name,
                         setting_flags[i].help,
                         .values = &setting_flags[i].values,
                         .is_value = setting->type == SR_SETTING_SWITCH ? sr_is_switch_word : NULL};
    }
    return table;
}

/** Sets the variable to the flag's last value, or for a list to all of them. False if it cannot. */
static bool export_flag(const sr_setting *setting, const char *variable, const cli_values *values)
{
    bool ok = setenv(variable, values->items[0], true) == 0;
    for (size_t i = 1; ok && i < values->count; i++) {
        char *joined = NULL;
        if (setting->is_list && asprintf(&joined, "%s,%s", getenv(variable), values->items[i]) < 0)
            return false;
        ok = setenv(variable, joined ? joined : values->items[i], true) == 0;
        free(joined);
    }
    return ok;
}

/** Checks the flags and the variables, and leaves the flags in the environment for the program. */
static sreel_status pass_settings(sr_config *config, sreel_error *error)
{
    sr_config_init(config);
    for (size_t i = 0; i < sr_setting_count; i++) {
        if (setting_flags[i].values.count == 0)
            continue;
        char variable[SR_MAX_SETTING_SPELLING];
        sr_setting_variable(&sr_settings[i], variable);
        if (!export_flag(&sr_settings[i], variable, &setting_flags[i].values))
            return sr_fail_memory(error);
        sreel_status status = sr_config_parse(config, &sr_settings[i], setting_flags[i].flag,
                                              getenv(variable), error);
        if (status != SREEL_OK)
            return status;
    }
    if (output)
        setenv("SREEL_FILE_PATH", output, true);
    return sr_config_apply_environment(config, error);
}

typedef struct listing {
    struct dirent **items;
    size_t count;
} listing;

static int is_recording_file(const struct dirent *entry)
{
    return sr_is_recording_name(entry->d_name);
}

static listing list_recording(int folder)
{
    listing files = {0};
    int count = scandirat(folder, ".", &files.items, is_recording_file, NULL);
    files.count = (size_t)SR_MAX(count, 0);
    return files;
}

static void release(listing *files)
{
    SR_EACH (file, files)
        free(*file);
    free(files->items);
}

static int open_folder(const char *path)
{
    int folder = -1;
    int code = sr_make_folder(path);
    if (!code && ((folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
                  faccessat(folder, ".", W_OK | X_OK, AT_EACCESS) != 0))
        code = errno;
    if (!code)
        return folder;
    cli_say("cannot record into %s: %s", path, strerror(code));
    if (folder >= 0)
        close(folder);
    return -1;
}

static void say_note(sr_text kind, sr_text message, void *kinds_said)
{
    size_t said = sr_interner_count(kinds_said);
    if (sr_intern(kinds_said, kind.data, kind.size) == said)
        cli_say("warning: %.*s", (int)message.size, message.data);
}

/** Says one note of each kind, however many processes left it. */
static void say_notes(int folder, const listing *files)
{
    sr_interner kinds_said = {0};
    SR_EACH (file, files) {
        int fd = openat(folder, (*file)->d_name, O_RDONLY | O_CLOEXEC);
        if (fd >= 0) {
            sr_read_notes(fd, say_note, &kinds_said);
            close(fd);
        }
    }
    sr_interner_release(&kinds_said);
}

static void say_outcome(int folder, const char *path, const cli_window *window, const char *program)
{
    listing files = list_recording(folder);
    say_notes(folder, &files);
    uint64_t size = 0;
    SR_EACH (file, &files) {
        cli_bring_home(folder, (*file)->d_name);
        struct stat status;
        if (fstatat(folder, (*file)->d_name, &status, 0) == 0)
            size += (uint64_t)status.st_size;
    }
    bool never_opened = cli_window_say_if_never_opened(window);
    if (files.count == 0 && !never_opened) {
        cli_say_why_unseen(path, window, program);
    } else if (files.count > 0) {
        cli_say("the recording is in %s (%s). Next:", path, sr_size(size).text);
        char quoted[4 * SR_MAX_FOLDER + 16];
        sr_quote_for_shell(quoted, sizeof quoted, path);
        fputs("  sreel report ", stderr);
        sr_print_text(stderr, sr_text_of(quoted));
        fputs("\n  sreel convert ", stderr);
        sr_print_text(stderr, sr_text_of(quoted));
        fputs(" -o trace.pftrace    # to open at ui.perfetto.dev\n", stderr);
        cli_say_snapshots(path);
    }
    release(&files);
}

/** The program may have removed the folder, and a later process of it have made another. */
static void follow_folder(int folder, const char *path)
{
    struct stat status;
    if (fstat(folder, &status) != 0 || status.st_nlink > 0)
        return;
    cli_say("warning: %s was removed during the run, with all that had been written to it", path);
    int anew = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (anew >= 0) {
        dup3(anew, folder, O_CLOEXEC);
        close(anew);
    }
}

static int record_into(int folder, const char *path, const sr_config *config, char **program)
{
    listing old = list_recording(folder);
    cli_child child;
    cli_window window = {0};
    int status = CLI_CANNOT_RECORD;
    if (old.count > 0 && !force && !append)
        cli_say(
            "%s already holds a recording: replace it with --force, add to it with --append, or "
            "choose another folder with -o",
            path);
    else if (cli_window_begin(&window, config, append != NULL))
        status = cli_child_start(&child, program);
    if (status == 0) {
        /* Only now, so that a mistyped command does not cost the old recording. */
        for (size_t i = 0; force && i < old.count; i++)
            sr_remove_recording_file(folder, old.items[i]->d_name);
        if (force)
            sr_keep_newest_snapshots(path, 0, NULL);
        status = cli_child_wait(&child);
        follow_folder(folder, path);
        say_outcome(folder, path, &window, program[0]);
    }
    cli_window_end(&window);
    release(&old);
    return status;
}

/** With no segments, the program has nowhere to say that a mirror cannot start. */
static void check_mirrors(const sr_config *config)
{
    sreel_error error;
    if (config->numbers.nvtx_backend && sr_nvtx_sink_check(&error) != SREEL_OK)
        cli_say("warning: %s", error.message);
    if (config->numbers.ftrace_backend && sr_ftrace_open(config->ftrace_path, &error) != SREEL_OK)
        cli_say("warning: %s", error.message);
    sr_ftrace_close();
}

static int run(cli_arguments program)
{
    if (list) {
        cli_list_domains();
        return cli_finish_stdout();
    }
    if (program.count == 0 || (force && append)) {
        cli_say(program.count ? "--force and --append exclude each other"
                              : "name the program to run, as in sreel record -- ./app");
        return CLI_CANNOT_RECORD;
    }
    sr_config config;
    sreel_error error;
    char path[sizeof config.folder];
    sreel_status status = pass_settings(&config, &error);
    if (!config.folder[0])
        snprintf(config.folder, sizeof config.folder, "%.200s.sreel", basename(program.items[0]));
    memcpy(path, config.folder, sizeof path);
    if (status != SREEL_OK || sr_config_resolve(&config, &error) != SREEL_OK) {
        cli_fail(&error);
        return CLI_CANNOT_RECORD;
    }
    setenv("SREEL_FILE_PATH", config.folder, true);
    if (config.live_dir[0])
        setenv("SREEL_LIVE_DIR", config.live_dir, true);
    if (config.ftrace_path[0])
        setenv("SREEL_FTRACE_PATH", config.ftrace_path, true);
    cli_inject(&config.trace);
    if (!config.numbers.file_backend)
        check_mirrors(&config);

    bool existed = access(path, F_OK) == 0;
    int folder = open_folder(path);
    if (folder < 0)
        return CLI_CANNOT_RECORD;
    int exit_status = record_into(folder, path, &config, program.items);
    close(folder);
    if (!existed && (exit_status == CLI_NOT_FOUND || exit_status == CLI_CANNOT_EXECUTE))
        rmdir(path);
    return exit_status;
}

const cli_command cli_record = {
    .name = "record",
    .synopsis = "[-o DIR] [SETTINGS] -- PROGRAM [ARGUMENTS...]",
    .purpose = "Run a program and its children with recording on",
    .options = options,
    .runs_program = true,
    .run = run,
};
