/* What is written, and where. */
#ifndef CALLVIZ_CLI_TARGETS_H
#define CALLVIZ_CLI_TARGETS_H

#include "cli/options.h"

typedef enum {
    CV_WRITE_DOT,
    CV_WRITE_JSON,
    CV_WRITE_TOP,
    CV_WRITE_TREE,
    CV_WRITE_CSV,
    CV_WRITE_MARKDOWN,
    CV_WRITE_HTML,
    CV_WRITE_PICTURE,
} cv_writer;

typedef struct {
    cv_writer writer;
    char *type;     /* as Graphviz knows it, for a picture */
    char *path;     /* NULL for standard output */
    bool announced; /* callviz chose the path, and so says what it is */
} cv_target;

/* Returns an array of cv_target, having checked that each can be written. */
GArray *cv_targets_plan(const cv_options *options, GError **error);

bool cv_targets_need_graphviz(const GArray *targets, const cv_options *options);

#endif
