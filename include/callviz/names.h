/* Short forms of function names, for labels. They never identify a function. */
#ifndef CALLVIZ_NAMES_H
#define CALLVIZ_NAMES_H

#include "callviz/model.h"

typedef struct {
    char *scope; /* "std::vector::", with its separator; "" if there is none */
    char *base;  /* "push_back" */
} cv_short_name;

/* Drops template and function arguments, return types, inline namespaces, ABI tags, symbol
 * versions and Rust hashes. Any text is accepted, and the time taken is linear in its length. */
cv_short_name cv_shorten_name(const char *name);
void cv_short_name_finish(cv_short_name *name);

/* The scope and base joined, for g_free. */
char *cv_short_name_text(const char *name);
/* The same, followed by each part's template arguments. */
char *cv_template_name_text(const char *name);

/* The short name as people write it: "malloc" for "__GI___libc_malloc", "heat::relax" for
 * "__heat_MOD_relax", "json.dumps" for "__init__:183:dumps". */
cv_short_name cv_public_name(const cv_function *function);
char *cv_public_name_text(const cv_function *function);
/* A quick test, which is false only where that is the same as the short name. */
bool cv_has_public_name(const cv_function *function);

typedef struct {
    const char *name; /* NULL if it is no function of the C library's that is known here */
    bool calls_back;  /* it may call the program's own functions */
} cv_libc_function;

/* By its own name, or that of an alias, a stub or a variant for one processor. */
cv_libc_function cv_libc_function_named(const char *symbol);
/* Whether this is mcount or its kin, whose time is the cost of -pg and not of the program. */
bool cv_is_profiler_routine(cv_text name);
/* Their names, without the underscores before them; NULL ends the list. */
extern const char *const cv_profiler_routines[];
/* perf's own output calls malloc "__GI___libc_malloc", and patterns get copied from there. */
bool cv_is_internal_name_of(const char *pattern, const cv_function *function);
bool cv_is_python_import(const cv_function *function);

/* The name without parameters and template arguments, as --strip gives it, for g_free. */
char *cv_strip_name(const char *name);

/* What the JVM adds to the name of a lambda's class, anew in each run: "/0x0000000800c01000" in
 * "Job$$Lambda$12/0x0000000800c01000.call". Its `start` is NULL if there is no such class. */
cv_text cv_find_class_address(cv_text name);

/* A semicolon parts the frames of folded stacks, so a name has the fullwidth one in its place. */
#define CV_FOLDED_SEMICOLON "\uFF1B"

/* A compiler's trace has names such as "InstantiateClass std::pair<int, int>" and "Source a/b.h",
 * whose module is the activity. That is no return type. Returns what follows it, or NULL. */
const char *cv_after_activity(const cv_function *function);

/* " main.c:12", which follows the name of a node that is one line; for g_free. */
char *cv_line_suffix(const cv_function *function);

/* Short names for functions that are shown together, such that no two have the same scope and
 * base: each adds the least that tells it from its namesakes. Scopes are cut to their innermost
 * part, and both are of bounded length. Free the result with `cv_short_names_destroy`. */
cv_short_name *cv_short_names_create(const cv_function *all, const cv_id *functions, size_t count);
void cv_short_names_destroy(cv_short_name *names, size_t count);

#endif
