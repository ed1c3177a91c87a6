#include "unseen.h"

#include "base/text.h"
#include "terminal.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/** Opens the file that execvp() ran. */
static int open_program(const char *program)
{
    if (strchr(program, '/'))
        return open(program, O_RDONLY | O_CLOEXEC);
    for (const char *folders = getenv("PATH"); folders && *folders; folders += *folders == ':') {
        char path[PATH_MAX];
        int size = (int)strcspn(folders, ":");
        if (snprintf(path, sizeof path, "%.*s/%s", size, folders, program) < PATH_MAX &&
            access(path, X_OK) == 0)
            return open(path, O_RDONLY | O_CLOEXEC);
        folders += size;
    }
    return -1;
}

static bool is_static(int fd)
{
    Elf64_Ehdr header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        off_t at = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(fd, &segment, sizeof segment, at) != sizeof segment ||
            segment.p_type == PT_INTERP)
            return false;
    }
    return true;
}

static bool changes_user(int fd)
{
    struct stat file;
    return fstat(fd, &file) == 0 && ((file.st_mode & S_ISUID && file.st_uid != getuid()) ||
                                     (file.st_mode & S_ISGID && file.st_gid != getgid()));
}

static bool is_python(const char *program)
{
    sr_text name = sr_text_of(basename(program));
    return sr_text_starts_with(name, SR_TEXT("python")) || sr_text_ends_with(name, SR_TEXT(".py"));
}

void cli_say_why_unseen(const char *program)
{
    int fd = open_program(program);
    if (fd >= 0 && is_static(fd))
        cli_say("%s is linked statically, so its calls to FFmpeg, rocDecode or ROCTx cannot be "
                "seen: use a build with shared libraries",
                program);
    else if (fd >= 0 && changes_user(fd))
        cli_say("%s runs as another user or group, so the system loads no tool into it", program);
    else if (is_python(program))
        cli_say("PyTorch, SPDL and ONNX Runtime cannot be seen if Python is run with -E, -I or -S, "
                "or if PYTHONPATH is replaced on the way");
    else
        cli_say("calls to FFmpeg, rocDecode or ROCTx cannot be seen if the library is linked "
                "statically, has renamed symbols or is called through dlsym, or if LD_PRELOAD is "
                "dropped on the way");
    if (fd >= 0)
        close(fd);
}
