/* Annotated source: the hot lines of functions, with their text. */
#ifndef CALLVIZ_SOURCE_H
#define CALLVIZ_SOURCE_H

#include "callviz/analysis.h"
#include "callviz/modules.h"

/* Where source files may be read from, and how to tell whether they are the ones compiled. */
typedef struct {
    char *const *paths;        /* from --source-path; NULL or ending in NULL */
    cv_symbol_files *compiled; /* the executables that were read, or NULL */
    int64_t profiled_at;       /* when the inputs were written, in nanoseconds; 0 if unknown */
} cv_source_search;

typedef struct {
    uint32_t number;
    char *text; /* printable, without tabs, of bounded length; NULL if the file is missing */
    double self, total; /* both are 0 on a line that is only context; `total` may be NAN */
    bool follows_gap;
    cv_line_call *calls; /* heaviest first; their `line` means nothing here */
    uint32_t call_count;
} cv_annotated_line;

/* One function's lines in one file, in order. Without lines, `file` is NULL and `note` says so. */
typedef struct {
    cv_id function;
    const char *file;
    char *note; /* printable: why the text is missing or suspect, and the cure; or NULL */
    cv_annotated_line *lines;
    uint32_t line_count;
} cv_excerpt;

/* The functions that --function chose, or else up to `most` hot ones of the user's own, which count
 * with the library code that they call. Of cv_id, hottest first. */
GArray *cv_choose_for_source(const cv_graph *graph, uint32_t most);

/* Whether `costs`, which may be NULL, has a line outside the folded code. */
bool cv_has_own_lines(const cv_graph *graph, const cv_source_costs *costs);
/* The part of their paths that names an installed library whose functions hold most of the cost,
 * and are not folded; or NULL. For g_free. */
char *cv_library_worth_folding(const cv_graph *graph);

/* Of cv_excerpt, in the order of `functions`, which frees its own items. Lines under `least_share`
 * of the whole are only context. `warnings` is of cv_warning. */
GArray *cv_annotate_source(const cv_graph *graph, const GArray *functions, double least_share,
                           const cv_source_search *search, GArray *warnings);

#endif
