/* Names the functions of a trace, from the files that the traced process had loaded. */
#ifndef CALLVIZ_READERS_TRACE_MODULES_H
#define CALLVIZ_READERS_TRACE_MODULES_H

#include "readers/reader.h"

/* A module as the trace describes it. */
typedef struct {
    cv_text path, build_id;
    uint64_t bias, modified;
    bool is_executable;
} cv_trace_module;

/* An address in the traced process. Modules count from 1, with 0 for none. */
typedef struct {
    uint64_t module, address;
} cv_trace_address;

typedef struct cv_trace_modules cv_trace_modules;

cv_trace_modules *cv_trace_modules_create(cv_reading *reading);
void cv_trace_modules_destroy(cv_trace_modules *modules);

void cv_trace_modules_add(cv_trace_modules *modules, const cv_trace_module *module);
/* Adds the function at `entry`, whose hook was called from `site`. CV_NONE if there is no such
 * module. */
cv_id cv_trace_modules_name(cv_trace_modules *modules, cv_trace_address entry,
                            cv_trace_address site);
/* Warns of each file that could not be used, or fails if that left no function with a name. */
bool cv_trace_modules_check(const cv_trace_modules *modules, GError **error);

/* The function whose address, as the hooks are given it, is `address`; or NULL. */
const cv_symbol *cv_trace_function_at(const cv_symbols *symbols, uint64_t address);
/* Adds a function that is known only by its address. */
cv_id cv_trace_add_unnamed(cv_profile *profile, const char *module, uint64_t address);

#endif
