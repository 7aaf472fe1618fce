/* Names the functions of a trace, from the files that the traced process had loaded. */
#ifndef CALLVIZ_READERS_TRACE_MODULES_H
#define CALLVIZ_READERS_TRACE_MODULES_H

#include "readers/records.h"

/* An address in the traced process. Modules count from 1, with 0 for none. */
typedef struct {
    uint64_t module, address;
} cv_trace_address;

typedef struct {
    cv_reading *reading;
    GArray *list; /* of cv_loaded_module */
    bool any_named;
    cv_id missing; /* the first module that was needed and has no file, or CV_NONE */
} cv_trace_modules;

/* The location of the function at `entry`, whose hook was called from `site`. CV_NONE if there is
 * no such module. */
cv_id cv_trace_locate(cv_trace_modules *modules, cv_trace_address entry, cv_trace_address site);
/* Fails if missing files left no function with a name. */
bool cv_trace_modules_check(const cv_trace_modules *modules, GError **error);

/* The function whose address, as the hooks are given it, is `address`; or NULL. */
const cv_symbol *cv_trace_function_at(const cv_symbols *symbols, uint64_t address);
/* The location of a function that is known only by its address. */
cv_id cv_trace_locate_unnamed(cv_profile *profile, const char *module, uint64_t address);

#endif
