/* What is written, and where. */
#ifndef CALLVIZ_CLI_TARGETS_H
#define CALLVIZ_CLI_TARGETS_H

#include "cli/options.h"

typedef struct {
    const cv_writer *writer;
    cv_audience audience;
    char *type;     /* as Graphviz knows it, for a picture */
    char *path;     /* NULL for standard output */
    bool announced; /* callviz chose the path, and so says what it is */
} cv_target;

/* Returns an array of cv_target, having checked that each can be written. */
GArray *cv_targets_plan(const cv_options *options, GError **error);

/* Returns an array of cv_link: the pictures that go to files, as seen from one target. */
GArray *cv_targets_link_pictures(const GArray *targets, const cv_target *from);

bool cv_targets_need_graphviz(const GArray *targets, const cv_options *options);

#endif
