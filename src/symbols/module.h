/* The entries of the module table. */
#ifndef CALLVIZ_SYMBOLS_MODULE_H
#define CALLVIZ_SYMBOLS_MODULE_H

#include "callviz/modules.h"

typedef struct {
    const char *path, *name, *build_id; /* interned */
    bool has_no_build_id, is_executable;
    uint64_t as_of;
    GArray *mappings;

    bool was_sought, has_unnamed;
    cv_symbols *symbols;
    GArray *functions; /* by a source function's number: its id in the profile, plus one */
    struct cv_known_address *known;
    cv_index known_index;
} cv_module;

struct cv_modules {
    cv_symbol_files *files;
    cv_profile *profile;
    cv_symbols *given;
    const char *input_path;
    cv_module *list;
    uint32_t count;
    cv_index index;
    bool given_is_taken;
    GHashTable *source_files; /* from a cv_symbols' string, by its address, to the interned one */
};

/* The file of the build that was profiled, or NULL. */
cv_symbols *cv_module_search(cv_modules *modules, const cv_module *module);

#endif
