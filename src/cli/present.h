/* Writing an analysis's results. */
#ifndef CALLVIZ_CLI_PRESENT_H
#define CALLVIZ_CLI_PRESENT_H

#include "callviz/render.h"
#include "cli/analysis.h"
#include "cli/targets.h"

/* Makes every output before writing any, so that a failure to draw leaves all the old files. */
bool cv_present(const cv_analysis *analysis, const GArray *targets, cv_renderer *renderer,
                GError **error);

/* The short table that callviz run prints on standard error. */
void cv_present_digest(const cv_analysis *analysis, const GArray *targets);

/* --list-functions. */
bool cv_present_listing(const cv_graph *graph, const char *selector, GError **error);

#endif
