/* From an address to a function, file and line, by an ELF file's symbols and DWARF. */
#ifndef CALLVIZ_SYMBOLS_H
#define CALLVIZ_SYMBOLS_H

#include "callviz/model.h"

typedef struct cv_symbols cv_symbols;

typedef struct {
    const char *name; /* as in the symbol table */
    uint64_t start, end;
} cv_symbol;

typedef struct {
    const char *path;
    const char *build_id; /* in hexadecimal, or NULL */
    unsigned machine;     /* EM_X86_64 and the like, from <elf.h> */
    unsigned pointer_size;
    bool big_endian, position_independent, statically_linked;
    bool stripped; /* no symbol table here or in a debug file, so only exported names are known */
} cv_executable;

/* Opens an executable or shared library, and its separate debug file if there is one. */
cv_symbols *cv_symbols_open(const char *path, GError **error);
void cv_symbols_destroy(cv_symbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_symbols, cv_symbols_destroy)

const cv_executable *cv_symbols_executable(const cv_symbols *symbols);
/* Whether the file takes `name` from a library, or defines it. Versions (@GLIBC...) are ignored. */
bool cv_symbols_imports(const cv_symbols *symbols, const char *name);
bool cv_symbols_defines(const cv_symbols *symbols, const char *name);
/* Like `cv_symbols_defines`, and gives the symbol's value. */
bool cv_symbols_value(const cv_symbols *symbols, const char *name, uint64_t *value);
/* Whether the name of a library that the file needs starts with `prefix`. */
bool cv_symbols_needs_library(const cv_symbols *symbols, const char *prefix);

/* The functions, in order of address, none overlapping another. PLT stubs are among them, as
 * "puts@plt". All addresses here are the ELF file's own. */
const cv_symbol *cv_symbols_list(const cv_symbols *symbols, size_t *count);
/* The function that holds `address`, or NULL. */
const cv_symbol *cv_symbols_find(const cv_symbols *symbols, uint64_t address);
/* The function of which `symbol` is the .cold part; otherwise `symbol` itself. */
const cv_symbol *cv_symbols_whole(const cv_symbols *symbols, const cv_symbol *symbol);
/* The `length` bytes of code at `address`, or NULL if the file does not hold them. */
const uint8_t *cv_symbols_code(const cv_symbols *symbols, uint64_t address, size_t length);

/* Adds a symbol's function to the profile, demangled; a .cold part gives its parent. The file and
 * line may be left for `cv_profile_locate`, so `symbols` must outlive the profile unless
 * `cv_profile_locate_all` is called first. */
cv_id cv_symbols_add_function(cv_symbols *symbols, const cv_symbol *symbol, cv_profile *profile);
/* Adds the source line of `address`, which lies in `symbol`, as a CV_FUNCTION_LINE. Gives the
 * function itself where the line is unknown. */
cv_id cv_symbols_add_line(cv_symbols *symbols, const cv_symbol *symbol, uint64_t address,
                          cv_profile *profile);

/* The readable form of a mangled C++ or Rust name, for g_free; NULL for any other name, and for one
 * that would pass 1 MiB. Clone suffixes and "@plt" are kept, and Rust's hashes are dropped. */
char *cv_demangle(cv_text name);

#endif
