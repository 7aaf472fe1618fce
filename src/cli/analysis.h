/* The profiles that a command is about: read, filtered and, if there are two sides, compared. */
#ifndef CALLVIZ_CLI_ANALYSIS_H
#define CALLVIZ_CLI_ANALYSIS_H

#include "cli/load.h"
#include "cli/options.h"

typedef struct {
    GPtrArray *profiles; /* the sum; then, with --repeats, each run */
    GPtrArray *graphs;   /* one for each profile */
} cv_analysis_side;

typedef struct {
    const cv_options *options;
    cv_loader loader;
    cv_analysis_side before, after; /* without a comparison, `before` is empty */
    cv_comparison *comparison;
    int program_status; /* from callviz run */
} cv_analysis;

void cv_analysis_init(cv_analysis *analysis, const cv_options *options);
void cv_analysis_finish(cv_analysis *analysis);

/* Runs the program, for callviz run. */
bool cv_analysis_collect(cv_analysis *analysis, GError **error);
/* Reads whatever else there is, and analyses it all. */
bool cv_analysis_build(cv_analysis *analysis, GError **error);

cv_report cv_analysis_report(const cv_analysis *analysis);

/* The comparison again, between graphs made plainer for drawing. */
cv_comparison *cv_analysis_compare_simplified(const cv_analysis *analysis, GError **error);

#endif
