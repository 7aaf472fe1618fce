/* An analysis made again for another metric or one thread, with the same filters. */
#ifndef CALLVIZ_CLI_SLICER_H
#define CALLVIZ_CLI_SLICER_H

#include "cli/analysis.h"

cv_slicer *cv_slicer_create(const cv_analysis *analysis);
void cv_slicer_destroy(cv_slicer *slicer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_slicer, cv_slicer_destroy)

#endif
