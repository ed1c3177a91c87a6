/**
 * Repeats the dynamic linker's search, less ourselves: first the global scope, then what the caller
 * depends on. The second matters under dlopen(RTLD_LOCAL), where one process may hold several
 * copies of a library, and so the answer is kept for each caller.
 */
#include "inject/interpose/interpose.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct sr_binding {
    const void *caller;
    sr_function *function;
    struct sr_binding *next;
} sr_binding;

static bool has_versions(const void *symbol)
{
    Dl_info info;
    struct link_map *object;
    if (dladdr1(symbol, &info, (void **)&object, RTLD_DL_LINKMAP))
        for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == DT_VERDEF)
                return true;
    return false;
}

/** A definition with no version, such as another tool's wrapper, serves for any. */
static void *find_in_scope(void *scope, const sr_target *target)
{
    void *first = dlsym(scope, target->name);
    return first && target->version && has_versions(first)
               ? dlvsym(scope, target->name, target->version)
               : first;
}

/** Searches a loaded file and what it depends on. The library that has it is kept loaded. */
static void *find_through(const char *file, const sr_target *target)
{
    /* The program has no name here, and its scope is the global one, with us in it. */
    void *scope = *file ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!scope)
        return NULL;
    Dl_info library;
    void *symbol = find_in_scope(scope, target);
    if (symbol && dladdr(symbol, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    dlclose(scope);
    return symbol;
}

static void *find_through_caller(const void *caller, const sr_target *target)
{
    Dl_info info;
    struct link_map *object;
    return dladdr1(caller, &info, (void **)&object, RTLD_DL_LINKMAP)
               ? find_through(object->l_name, target)
               : NULL;
}

typedef struct nth_file {
    size_t to_pass;
    char name[PATH_MAX];
} nth_file;

static int copy_nth_name(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    nth_file *file = context;
    if (file->to_pass-- > 0)
        return 0;
    snprintf(file->name, sizeof file->name, "%s", object->dlpi_name);
    return 1;
}

/** After a tail call the return address is some other file's. */
static void *find_anywhere(const sr_target *target)
{
    void *symbol = NULL;
    /* A walk for each file, since dlopen() in the middle of one could deadlock. */
    for (size_t i = 0; !symbol; i++) {
        nth_file file = {.to_pass = i};
        if (!dl_iterate_phdr(copy_nth_name, &file))
            break;
        symbol = find_through(file.name, target);
    }
    return symbol;
}

static sr_function *as_function(void *symbol)
{
    sr_function *function;
    memcpy(&function, &symbol, sizeof function);
    return function;
}

static void remember(sr_target *target, const void *caller, sr_function *function)
{
    sr_binding *binding = malloc(sizeof *binding);
    if (!binding)
        return;
    *binding = (sr_binding){caller, function, atomic_load(&target->bindings)};
    while (!atomic_compare_exchange_weak(&target->bindings, &binding->next, binding))
        continue;
}

static void note_missing(const sr_target *target)
{
    char message[256];
    snprintf(message, sizeof message,
             "%.60s called %s, which no library in it has, and was given an error; to hide the "
             "function, leave its domain out of --trace",
             program_invocation_short_name, target->name);
    sreel_note_("no-library", message, 0);
}

static SR_NOINLINE sr_function *bind_caller(sr_target *target, const void *caller)
{
    int saved_errno = errno;
    void *symbol = find_in_scope(RTLD_NEXT, target);
    if (symbol) {
        atomic_store(&target->global, as_function(symbol));
    } else {
        if (!(symbol = find_through_caller(caller, target)) && !(symbol = find_anywhere(target)))
            note_missing(target);
        remember(target, caller, as_function(symbol));
    }
    dlerror(); /* our failed searches are not the program's */
    errno = saved_errno;
    return as_function(symbol);
}

sr_function *sr_target_look_up(sr_target *target, const void *caller)
{
    for (const sr_binding *known = atomic_load(&target->bindings); known; known = known->next)
        if (known->caller == caller)
            return known->function;
    return bind_caller(target, caller);
}
