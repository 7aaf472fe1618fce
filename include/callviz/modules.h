/* The module table, by which every reader turns addresses into a profile's locations. */
#ifndef CALLVIZ_MODULES_H
#define CALLVIZ_MODULES_H

#include "callviz/model.h"
#include "callviz/symbols.h"

/* The executables and libraries that one command has opened, and where it looks for others. */
typedef struct cv_symbol_files cv_symbol_files;

/* Borrows `folders`, which is NULL or ends in NULL. */
cv_symbol_files *cv_symbol_files_create(char *const *folders);
void cv_symbol_files_destroy(cv_symbol_files *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_symbol_files, cv_symbol_files_destroy)
/* Opens each path only once. The result stays the list's own. */
cv_symbols *cv_symbol_files_open(cv_symbol_files *files, const char *path, GError **error);
/* NULL or ending in NULL. */
char *const *cv_symbol_files_folders(const cv_symbol_files *files);

/* The best that any open file says. `built_at` becomes the time, in nanoseconds, of the newest one
 * that names the source. */
cv_source_match cv_symbol_files_match_source(cv_symbol_files *files, const char *path,
                                             const uint8_t *md5, int64_t *built_at);
/* In nanoseconds; 0 unless it is a regular file. */
int64_t cv_file_changed_at(const char *path);

/* An executable or library, as a profile describes it. */
typedef struct {
    cv_text path;
    cv_text build_id;     /* in hexadecimal; empty if it is unknown, or there is none */
    bool has_no_build_id; /* which of those two */
    bool is_executable;
    /* Without a build id, a file is suspect if it was changed after this time, in nanoseconds. */
    uint64_t as_of;
} cv_module_text;

typedef struct cv_modules cv_modules;

/* `given` is the executable from the command line, or NULL. Files are also looked for beside it
 * and beside `input_path`. Everything is borrowed. */
cv_modules *cv_modules_create(cv_symbol_files *files, cv_profile *profile, cv_symbols *given,
                              const char *input_path);
void cv_modules_destroy(cv_modules *modules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_modules, cv_modules_destroy)

/* Finds the module with that path and build id, or adds it. Modules are numbered from 0. */
cv_id cv_modules_add(cv_modules *modules, const cv_module_text *module);
/* For a format that knows of no file but the one given. */
cv_id cv_modules_add_given(cv_modules *modules);
uint32_t cv_modules_count(const cv_modules *modules);
/* Both are interned; the name is the path without its folder. */
const char *cv_modules_path(const cv_modules *modules, cv_id module);
const char *cv_modules_name(const cv_modules *modules, cv_id module);
/* The module's file, which is looked for at first need; NULL if there is none of that build. */
cv_symbols *cv_modules_symbols(cv_modules *modules, cv_id id);

/* A part of a file, in a process's memory. */
typedef struct {
    int64_t process; /* -1 when unknown */
    uint64_t start, length, offset;
} cv_mapping;

void cv_modules_map(cv_modules *modules, cv_id module, cv_mapping mapping);
bool cv_modules_is_mapped(const cv_modules *modules, cv_id module);
/* Where an address in a process lies in the module's file. A forked process has no mappings of its
 * own, so another's serve. */
bool cv_modules_offset_of(const cv_modules *modules, cv_id module, int64_t process,
                          uint64_t address, uint64_t *offset);

/* These return locations, and take the file's own addresses. */
cv_id cv_modules_locate_function(cv_modules *modules, cv_id id, const cv_symbol *symbol);
cv_id cv_modules_locate_in(cv_modules *modules, cv_id id, const cv_symbol *symbol,
                           uint64_t address);
/* CV_NONE if there is no such file or symbol. */
cv_id cv_modules_locate(cv_modules *modules, cv_id module, uint64_t address);

/* Where to keep a location that was costly to find from two addresses, of which `other` is not 0.
 * It holds CV_NONE at first, and lasts until the next look-up. */
cv_id *cv_modules_remember(cv_modules *modules, cv_id id, uint64_t address, uint64_t other);

/* Whether the executable that was given has named any address. */
bool cv_modules_used_given(const cv_modules *modules);
/* Notes that some of the module's code is shown without a name. */
void cv_modules_note_unnamed(cv_modules *modules, cv_id module);
/* Why there is no file for the module, and the cure; for g_free. */
char *cv_modules_explain_absence(const cv_modules *modules, cv_id id);
/* Warns of files that are missing, damaged, changed or stripped, where that has cost names. */
void cv_modules_warn(const cv_modules *modules);

#endif
