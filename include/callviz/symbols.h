/* From an address to a function, file and line, by an ELF or PE file's symbols and DWARF. */
#ifndef CALLVIZ_SYMBOLS_H
#define CALLVIZ_SYMBOLS_H

#include "callviz/containers.h"

typedef struct cv_symbols cv_symbols;

typedef struct {
    const char *name; /* as in the symbol table */
    uint64_t start, end;
} cv_symbol;

typedef struct {
    const char *path;
    const char *build_id; /* in hexadecimal, or NULL */
    const char *loader;   /* the path of the dynamic loader that it names, or NULL */
    unsigned machine;     /* EM_X86_64 and the like, from <elf.h> */
    unsigned pointer_size;
    bool big_endian, position_independent, statically_linked;
    bool stripped; /* no symbol table here or in a debug file, so only exported names are known */
    bool has_dwarf;
    bool has_unwind_index; /* .eh_frame_hdr */
    bool has_code;         /* a debug file has none */
    bool is_for_windows;   /* it then counts as statically linked: its imports have symbols */
} cv_executable;

/* By a file's first four bytes. */
bool cv_starts_like_executable(cv_text magic);

/* Opens an executable or shared library, and its separate debug file if there is one. That is also
 * looked for in `folders`, which is NULL or ends in NULL. */
cv_symbols *cv_symbols_open(const char *path, char *const *folders, GError **error);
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

/* The address of the code at `offset` in the file. */
bool cv_symbols_address_of_offset(const cv_symbols *symbols, uint64_t offset, uint64_t *address);

/* A function as its source has it. All that it points to lasts as long as the cv_symbols. */
typedef struct {
    cv_text name; /* demangled */
    const char *file;
    uint32_t line, ordinal;
    cv_id number; /* from 0, and its own among the file's functions */
} cv_source_function;

/* A line in one of the functions that an instruction is part of. */
typedef struct {
    const cv_source_function *function;
    const char *file;
    uint32_t line; /* 0 when unknown */
} cv_source_frame;

/* A .cold part gives the function that it was split from. */
const cv_source_function *cv_symbols_function(cv_symbols *symbols, const cv_symbol *symbol);
/* The frames of the instruction at `address`, which lies in `symbol`: that function first, then
 * those inlined into it. They last until the next call. */
const cv_source_frame *cv_symbols_frames(cv_symbols *symbols, const cv_symbol *symbol,
                                         uint64_t address, size_t *count);
/* Whether some of the DWARF that was needed so far could not be read. */
bool cv_symbols_met_damage(const cv_symbols *symbols);

enum { CV_MD5_SIZE = 16 };

/* In order of how much they say. */
typedef enum {
    CV_SOURCE_NOT_NAMED,
    CV_SOURCE_UNCHECKED, /* the compiler recorded no checksum */
    CV_SOURCE_DIFFERS,
    CV_SOURCE_SAME,
} cv_source_match;

/* Whether the source file at `path`, as the DWARF read so far names it, had this checksum. */
cv_source_match cv_symbols_match_source(cv_symbols *symbols, const char *path, const uint8_t *md5);

/* The readable form of a mangled C++ or Rust name, for g_free; NULL for any other name, and for one
 * that would pass 1 MiB. Clone suffixes and "@plt" are kept, and Rust's hashes are dropped. */
char *cv_demangle(cv_text name);

#endif
