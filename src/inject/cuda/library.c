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
        if (folder &&
            snprintf(path, PATH_MAX, "%s/%s/%s", folder, subfolder, sonames[i]) >= PATH_MAX)
            break;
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

/** The dynamic linker would go on from these to the system's own, which must come last. */
static void *open_in_library_path(void)
{
    void *library = NULL;
    for (const char *rest = secure_getenv("LD_LIBRARY_PATH"); rest && *rest && !library;) {
        char folder[PATH_MAX];
        size_t size = strcspn(rest, ":");
        snprintf(folder, sizeof folder, "%.*s", (int)size, rest);
        library = size ? open_in(folder, ".", 0) : NULL;
        rest += size + (rest[size] == ':');
    }
    return library;
}

/** NVIDIA's wheels and conda's packages lie in no folder that the dynamic linker searches. */
static void *open_beside(const char *runtime_name)
{
    char folder[PATH_MAX];
    void *runtime = dlopen(runtime_name, RTLD_LAZY | RTLD_NOLOAD);
    if (!runtime)
        return NULL;
    bool has_folder = dlinfo(runtime, RTLD_DI_ORIGIN, folder) == 0;
    dlclose(runtime);
    void *library = has_folder ? open_in(folder, ".", 0) : NULL;
    return library || !has_folder ? library : open_in(folder, "../../cuda_cupti/lib", 0);
}

static void *open_library(void)
{
    /* First the program's own, such as PyTorch brings: two copies would fight over the driver. */
    void *library = open_in(NULL, NULL, RTLD_NOLOAD);
    if (!library)
        library = open_in_library_path();
    if (!library)
        library = open_in_toolkit(secure_getenv("CUDA_HOME"));
    if (!library)
        library = open_beside("libcudart.so.13");
    if (!library)
        library = open_beside("libcudart.so.12");
    if (!library)
        library = open_in(NULL, NULL, 0);
    return library ? library : open_in_toolkit("/usr/local/cuda");
}

static void find(void *library, const char *name, void *pointer, const char **missing)
{
    void *symbol = dlsym(library, name);
    memcpy(pointer, &symbol, sizeof symbol);
    if (!symbol && missing)
        *missing = name;
}

bool sr_cuda_load_cupti(void)
{
    void *library = open_library();
    const char *missing = library ? NULL : "libcupti.so.13 or .12";
#define NEED(name) find(library, "cupti" #name, &sr_cupti.name, &missing);
#define WISH(name) find(library, "cupti" #name, &sr_cupti.name, NULL);
    if (library) {
        SR_CUPTI_NEEDED(NEED)
        SR_CUPTI_OPTIONAL(WISH)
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

void sr_cuda_note_other_client(void)
{
    sreel_note_("cupti-taken",
                "the program has a profiler of its own, such as torch.profiler, and CUPTI serves "
                "one: from its start CUDA's work is left to it, and the rest is recorded",
                0);
}

bool sr_cuda_check(CUptiResult result, const char *action)
{
    if (result == CUPTI_SUCCESS)
        return true;
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
        sr_cuda_note_other_client();
        return false;
    }
    const char *name = NULL;
    char message[256];
    if (SR_CUPTI_TRY(GetResultString, result, &name) != CUPTI_SUCCESS || !name)
        name = "an error";
    snprintf(message, sizeof message, "CUDA is not traced in full: CUPTI could not %s: %s (%d)%s",
             action, name, (int)result,
             result == CUPTI_ERROR_NOT_INITIALIZED ? "; is it newer than the driver?" : "");
    sreel_note_("cupti-failed", message, 0);
    return false;
}
