/* An open ELF file whose section headers have been checked, and what is read from one. */
#ifndef CALLVIZ_SYMBOLS_ELF_FILE_H
#define CALLVIZ_SYMBOLS_ELF_FILE_H

#include "callviz/symbols.h"

#include <gelf.h>

typedef struct {
    const char *name;
    GElf_Shdr header;
    Elf_Data *data; /* only for tables of symbols, names, relocations and needed libraries */
} cv_section;

typedef struct {
    Elf *elf;
    GElf_Ehdr header;
    cv_text bytes;
    cv_section *sections;
    size_t section_count;
    char *build_id;
    unsigned pointer_size;
    cv_text stored; /* the same as `bytes`, unless this is a Windows executable */
    Elf *pe;        /* which libelf then only keeps mapped, */
    GString *image; /* while all else is of its translation; both are NULL otherwise */
} cv_elf_file;

cv_elf_file *cv_elf_open(const char *path, GError **error);
void cv_elf_destroy(cv_elf_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_elf_file, cv_elf_destroy)

/* The first such section, or NULL. */
const cv_section *cv_elf_section_named(const cv_elf_file *file, const char *name);
const cv_section *cv_elf_section_of_type(const cv_elf_file *file, unsigned type);
bool cv_elf_has_dwarf(const cv_elf_file *file);

/* The string at `offset` in the string table that `section` links to; "" if there is none. */
const char *cv_elf_string(const cv_elf_file *file, const cv_section *section, uint64_t offset);
/* The `length` bytes at `address`, or NULL if `section` does not hold them. */
const uint8_t *cv_elf_bytes(const cv_elf_file *file, const cv_section *section, uint64_t address,
                            size_t length);

static inline bool cv_section_is_code(const cv_section *section)
{
    return (section->header.sh_flags & SHF_EXECINSTR) && (section->header.sh_flags & SHF_ALLOC);
}

static inline uint64_t cv_section_end(const cv_section *section)
{
    return section->header.sh_addr + section->header.sh_size;
}

/* The separate debug file of `file`, which was opened from `path`, or NULL. */
cv_elf_file *cv_debug_file_open(const cv_elf_file *file, const char *path, char *const *folders);

/* Appends a cv_symbol for each PLT stub, and for what is left of each PLT section. */
void cv_plt_list(const cv_elf_file *file, GStringChunk *names, GArray *stubs);
/* PowerPC's stubs do have symbols, as "0000001b.plt_call.puts@@GLIBC_2.3". Gives "puts@plt" for
 * one of those, and any other `label` as it is. */
const char *cv_plt_rename(const char *label, GStringChunk *names);

#endif
