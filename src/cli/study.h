/* The profiles that a command is about: read, filtered and, if there are two sides, compared. */
#ifndef CALLVIZ_CLI_STUDY_H
#define CALLVIZ_CLI_STUDY_H

#include "cli/load.h"
#include "cli/options.h"

typedef struct {
    GPtrArray *profiles; /* the sum; then, with --repeats, each run */
    GPtrArray *graphs;   /* one for each profile */
} cv_study_side;

typedef struct {
    const cv_options *options;
    cv_loader loader;
    cv_study_side before, after; /* without a comparison, `before` is empty */
    cv_comparison *comparison;
    int program_status; /* from callviz run */
} cv_study;

void cv_study_init(cv_study *study, const cv_options *options);
void cv_study_finish(cv_study *study);

/* Runs the program, for callviz run. */
bool cv_study_collect(cv_study *study, GError **error);
/* Reads whatever else there is, and analyses it all. */
bool cv_study_analyse(cv_study *study, GError **error);

cv_report cv_study_report(const cv_study *study);

/* The comparison again, between graphs made plainer for drawing. */
cv_comparison *cv_study_compare_simplified(const cv_study *study, GError **error);

#endif
