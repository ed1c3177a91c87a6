/**
 * A program may test a weak reference to learn whether it has a library, or a new function of one.
 * The dynamic linker has by now bound that reference to our wrapper, so we put the NULL back.
 */
#include "base/macros.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The linker defines these, around this object's code. */
extern SR_HIDDEN const char __ehdr_start[], __etext[];

typedef struct tables {
    const Elf64_Rela *relocations, *end;
    const Elf64_Sym *symbols;
    const char *names;
} tables;

static void *at_address(uintptr_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr): ELF has only numbers */
}

static const Elf64_Phdr *find_segment(const struct dl_phdr_info *object, uint32_t type)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == type)
            return &object->dlpi_phdr[i];
    return NULL;
}

static uintptr_t find_entry(const Elf64_Dyn *entry, int64_t tag)
{
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/** False if it has no relocations, or a table that the dynamic linker could not relocate. */
static bool find_tables(const struct dl_phdr_info *object, tables *found)
{
    const Elf64_Phdr *segment = find_segment(object, PT_DYNAMIC);
    if (!segment || !(segment->p_flags & PF_W))
        return false;
    const Elf64_Dyn *dynamic = at_address(object->dlpi_addr + segment->p_vaddr);
    const Elf64_Rela *all = at_address(find_entry(dynamic, DT_RELA));
    if (!all)
        return false;
    /* Most relocations name no symbol, and those come first. */
    *found = (tables){
        all + find_entry(dynamic, DT_RELACOUNT), all + find_entry(dynamic, DT_RELASZ) / sizeof *all,
        at_address(find_entry(dynamic, DT_SYMTAB)), at_address(find_entry(dynamic, DT_STRTAB))};
    return true;
}

static void clear(const struct dl_phdr_info *object, uintptr_t slot)
{
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = slot & -page_size;
    const Elf64_Phdr *sealed = find_segment(object, PT_GNU_RELRO);
    uintptr_t start = sealed ? object->dlpi_addr + sealed->p_vaddr : 0;
    bool is_sealed =
        sealed && page >= (start & -page_size) && page + page_size <= start + sealed->p_memsz;
    if (is_sealed && mprotect(at_address(page), page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    memset(at_address(slot), 0, sizeof(void *));
    if (is_sealed)
        mprotect(at_address(page), page_size, PROT_READ);
}

static bool is_in_writable_segment(const struct dl_phdr_info *object, uintptr_t offset)
{
    for (const Elf64_Phdr *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum;
         at++)
        if (at->p_type == PT_LOAD && offset - at->p_vaddr < at->p_memsz)
            return at->p_flags & PF_W;
    return false;
}

static int hide_from(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    tables found;
    if (!find_tables(object, &found))
        return 0;
    for (const Elf64_Rela *at = found.relocations; at < found.end; at++) {
        const Elf64_Sym *symbol = &found.symbols[ELF64_R_SYM(at->r_info)];
        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF ||
            !is_in_writable_segment(object, at->r_offset))
            continue;
        uintptr_t slot = object->dlpi_addr + at->r_offset;
        uintptr_t bound_to;
        memcpy(&bound_to, at_address(slot), sizeof bound_to);
        if (bound_to >= (uintptr_t)__ehdr_start && bound_to < (uintptr_t)__etext &&
            !dlsym(RTLD_DEFAULT, found.names + symbol->st_name)) {
            dlerror();
            clear(object, slot);
        }
    }
    return 0;
}

__attribute__((constructor)) static void hide_from_weak_references(void)
{
    int saved_errno = errno;
    dl_iterate_phdr(hide_from, NULL);
    errno = saved_errno;
}
