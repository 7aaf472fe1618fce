/* The profiles that a command is about: read, filtered and, if there are two sides, compared. */
#ifndef CALLVIZ_CLI_ANALYSIS_H
#define CALLVIZ_CLI_ANALYSIS_H

#include "cli/load.h"
#include "cli/options.h"

/* What one audience is shown. Each list has a graph for each profile of its side. */
typedef struct {
    GPtrArray *before, *after;
    cv_comparison *comparison;
    cv_graph *mean; /* of a comparison's new side, if that has several runs */
} cv_graphs;

typedef struct {
    const cv_options *options;
    cv_loader loader;
    /* Profiles: the sum; then, with --repeats, each run. Without a comparison, `before` is empty.
     */
    GPtrArray *before, *after;
    cv_graphs graphs[CV_AUDIENCES]; /* empty for one that is not wanted */
    GPtrArray *other_metrics;       /* a graph for each, as programs get it, if they are needed */
    GPtrArray *runs;                /* the same for each run of a mean that is to be saved */
    int program_status;             /* from callviz run */
} cv_analysis;

typedef struct {
    bool audiences[CV_AUDIENCES];
    bool sorted; /* see cv_profile_copy_sorted */
    bool all_metrics;
} cv_needs;

void cv_analysis_init(cv_analysis *analysis, const cv_options *options);
void cv_analysis_finish(cv_analysis *analysis);

/* Runs the program, for callviz run. */
bool cv_analysis_collect(cv_analysis *analysis, GError **error);
/* Reads whatever else there is, and analyses it all. */
bool cv_analysis_build(cv_analysis *analysis, cv_needs needs, GError **error);

/* The parts of the three steps above that concern the graphs, and leave the profiles alone. */
void cv_analysis_init_graphs(cv_analysis *analysis);
bool cv_analysis_build_graphs(cv_analysis *analysis, cv_needs needs, GError **error);
void cv_analysis_finish_graphs(cv_analysis *analysis);

cv_report cv_analysis_report(const cv_analysis *analysis, cv_audience audience);

#endif
