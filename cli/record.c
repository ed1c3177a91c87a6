#include "base/quote.h"
#include "child.h"
#include "command.h"
#include "format/live.h"
#include "record/settings.h"
#include "terminal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OWN_OPTIONS = 3, MAX_SETTINGS = 48 };

static const char *output, *force, *append;

static struct {
    char flag[SR_MAX_SETTING_SPELLING]; /* "--buffer-mb" */
    char help[160];
    const char *value;
} setting_flags[MAX_SETTINGS];

static const cli_option *options(void)
{
    static cli_option table[OWN_OPTIONS + MAX_SETTINGS + 1] = {
        {"output", 'o', "DIR", "the folder to record into (default: PROGRAM.sreel)",
         .value = &output},
        {"force", 'f', NULL, "replace the recording in that folder", .value = &force},
        {"append", 0, NULL, "add to the recording in that folder", .value = &append},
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
            (cli_option){flag + 2, 0, setting->value_name, setting_flags[i].help,
                         .value = &setting_flags[i].value};
    }
    return table;
}

/** Checks the flags and the variables, and leaves the flags in the environment for the program. */
static sreel_status pass_settings(sr_config *config, sreel_error *error)
{
    sr_config_init(config);
    for (size_t i = 0; i < sr_setting_count; i++) {
        const char *value = setting_flags[i].value;
        if (!value)
            continue;
        sreel_status status =
            sr_config_parse(config, &sr_settings[i], setting_flags[i].flag, value, error);
        if (status != SREEL_OK)
            return status;
        char variable[SR_MAX_SETTING_SPELLING];
        sr_setting_variable(&sr_settings[i], variable);
        setenv(variable, value, true);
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
    sr_text name = sr_text_of(entry->d_name);
    return strspn(entry->d_name, "0123456789abcdef") == 16 &&
           (sr_text_ends_with(name, SR_TEXT(SR_SEGMENT_SUFFIX)) ||
            sr_text_ends_with(name, SR_TEXT(SR_LIVE_SUFFIX)));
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

static void say_outcome(int folder, const char *path)
{
    listing files = list_recording(folder);
    uint64_t size = 0;
    SR_EACH (file, &files) {
        struct stat status;
        if (fstatat(folder, (*file)->d_name, &status, 0) == 0)
            size += (uint64_t)status.st_size;
    }
    if (files.count == 0) {
        cli_say("nothing was recorded in %s: the program made no spanreel event, or could not "
                "write there",
                path);
    } else {
        cli_say("the recording is in %s (%s). Next:", path, sr_size(size).text);
        char quoted[4 * SR_MAX_FOLDER + 16];
        sr_quote_for_shell(quoted, sizeof quoted, path);
        fputs("  sreel summary ", stderr);
        cli_put_text(stderr, sr_text_of(quoted));
        fputs("\n  sreel convert ", stderr);
        cli_put_text(stderr, sr_text_of(quoted));
        fputs(" -o trace.pftrace    # to open at ui.perfetto.dev\n", stderr);
    }
    release(&files);
}

static int record_into(int folder, const char *path, char **program)
{
    listing old = list_recording(folder);
    cli_child child;
    int status = CLI_CANNOT_RECORD;
    if (old.count > 0 && !force && !append)
        cli_say(
            "%s already holds a recording: replace it with --force, add to it with --append, or "
            "choose another folder with -o",
            path);
    else
        status = cli_child_start(&child, program);
    if (status == 0) {
        /* Only now, so that a mistyped command does not cost the old recording. */
        for (size_t i = 0; force && i < old.count; i++)
            unlinkat(folder, old.items[i]->d_name, 0);
        status = cli_child_wait(&child);
        say_outcome(folder, path);
    }
    release(&old);
    return status;
}

static int run(cli_arguments program)
{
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

    bool existed = access(path, F_OK) == 0;
    int folder = open_folder(path);
    if (folder < 0)
        return CLI_CANNOT_RECORD;
    int exit_status = record_into(folder, path, program.items);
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
