#include "fuzz.h"

#include <dirent.h>
#include <unistd.h>

static char folder[] = "work-XXXXXX";

static void empty_folder(void)
{
    DIR *files = opendir(".");
    REQUIRE(files);
    for (struct dirent *file; (file = readdir(files));)
        unlink(file->d_name);
    closedir(files);
}

void enter_empty_folder(void)
{
    static bool is_made;
    if (!is_made)
        REQUIRE(mkdtemp(folder) && chdir(folder) == 0);
    is_made = true;
    empty_folder();
}

void write_file(const char *name, const void *data, size_t size)
{
    FILE *file = fopen(name, "w");
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}
