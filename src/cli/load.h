/* From the inputs on the command line to one profile. */
#ifndef CALLVIZ_CLI_LOAD_H
#define CALLVIZ_CLI_LOAD_H

#include "callviz/readers.h"
#include "callviz/run.h"

typedef struct {
    const cv_reader *reader; /* from -f; NULL to go by content */
    const char *metric;      /* from --metric, or NULL */
    cv_symbol_files *files;
    const char *executable; /* the only one that has been used, if there is just one */
    bool has_several;
    GHashTable *marks; /* by profile, for one that is a saved graph and no sum */
} cv_loader;

void cv_loader_init(cv_loader *loader, const cv_reader *reader, char *const *symbol_paths);
void cv_loader_finish(cv_loader *loader);

/* Reads executables and profiles as the command line lists them, and adds the profiles up. An
 * empty one among several is passed over, with a warning. */
cv_profile *cv_load_sum(cv_loader *loader, const char *const *paths, size_t count, GError **error);

/* The same, but returns each profile apart. Of several, two at least must be left. */
GPtrArray *cv_load_each(cv_loader *loader, const char *const *paths, size_t count, GError **error);

/* Runs a program and reads what it left. `status` is the one to exit with: the program's, as a
 * shell gives it, or on failure 125, 126 or 127. */
cv_profile *cv_load_from_run(cv_loader *loader, const cv_run_request *request, int *status,
                             GError **error);

#endif
