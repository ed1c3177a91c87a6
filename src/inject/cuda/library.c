#include "inject/cuda/library.h"

#include "apitrace/report.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

struct sr_cupti sr_cupti;

/* The fields that records.c reads lie in the same places in these two. */
static const char *const sonames[] = {"libcupti.so.13", "libcupti.so.12"};

/** With a NULL `folder`, wherever the dynamic linker looks. */
static void *open_in(const char *folder, const char *subfolder, int flags)
{
    void *library = NULL;
    for (size_t i = 0; !library && i < SR_COUNTOF(sonames); i++) {
        char path[PATH_MAX];
        if (folder)
            snprintf(path, sizeof path, "%s/%s/%s", folder, subfolder, sonames[i]);
        library = dlopen(folder ? path : sonames[i], RTLD_LAZY | flags);
    }
    return library;
}

static void *open_in_toolkit(const char *toolkit)
{
    static const char *const subfolders[] = {"extras/CUPTI/lib64", "lib64", "lib"};
    void *library = NULL;
    for (size_t i = 0; toolkit && *toolkit && !library && i < SR_COUNTOF(subfolders); i++)
        library = open_in(toolkit, subfolders[i], 0);
    return library;
}

static void *open_library(void)
{
    /* First the program's own, such as PyTorch brings: two copies would fight over the driver. */
    void *library = open_in(NULL, NULL, RTLD_NOLOAD);
    if (!library)
        library = open_in_toolkit(secure_getenv("CUDA_HOME"));
    if (!library)
        library = open_in(NULL, NULL, 0);
    return library ? library : open_in_toolkit("/usr/local/cuda");
}

static void find(void *library, const char *name, void *pointer, const char **missing)
{
    void *symbol = dlsym(library, name);
    memcpy(pointer, &symbol, sizeof symbol);
    if (!symbol)
        *missing = name;
}

bool sr_cuda_load_cupti(void)
{
    void *library = open_library();
    const char *missing = library ? NULL : "libcupti.so.13 or .12";
#define FIND(name) find(library, "cupti" #name, &sr_cupti.name, &missing);
    if (library) {
        SR_CUPTI_FUNCTIONS(FIND)
    }
    dlerror(); /* our failed searches are not the program's */
    if (missing) {
        char message[256];
        snprintf(message, sizeof message,
                 "CUDA is not traced: %s was not found; set CUDA_HOME to a toolkit that has CUPTI",
                 missing);
        sreel_note_("no-cupti", message, 0);
    }
    return !missing;
}

bool sr_cuda_check(CUptiResult result, const char *action)
{
    if (result == CUPTI_SUCCESS)
        return true;
    const char *name = "an unknown error";
    char message[256];
    sr_cupti.GetResultString(result, &name);
    snprintf(message, sizeof message, "CUDA is not traced in full: CUPTI could not %s: %s (%d)%s",
             action, name, (int)result,
             result == CUPTI_ERROR_NOT_INITIALIZED ? "; is it newer than the driver?" : "");
    sreel_note_("cupti-failed", message, 0);
    return false;
}
