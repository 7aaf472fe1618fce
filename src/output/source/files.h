/* Finding and reading source files. A profile can name any file, so only some may be read. */
#ifndef CALLVIZ_OUTPUT_SOURCE_FILES_H
#define CALLVIZ_OUTPUT_SOURCE_FILES_H

#include "callviz/source.h"

typedef struct {
    char *path; /* where it was found */
    char *text; /* NULL if it was not read */
    size_t length;
    char *problem;         /* why not, and the cure */
    const char *staleness; /* how it is known not to be what was compiled, or NULL */
} cv_source_file;

/* With `may_guess`, a file that is gone is also looked for by its path's end in the work tree. */
cv_source_file *cv_source_file_open(const char *named, const cv_source_search *search,
                                    bool may_guess);
void cv_source_file_destroy(cv_source_file *file);

#endif
