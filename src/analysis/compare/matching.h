/* Which function of one build is which of another. */
#ifndef CALLVIZ_COMPARE_MATCHING_H
#define CALLVIZ_COMPARE_MATCHING_H

#include "callviz/analysis.h"

enum { CV_BEFORE, CV_AFTER, CV_SIDES };

/* Adds both graphs' present functions to `joined`: one for each pair, and one for each that has no
 * partner. The compiler's copies of a function count as one. `maps` receive, for g_free, each
 * function's id in `joined`, or CV_NONE. */
void cv_match_functions(const cv_graph *const graphs[CV_SIDES], cv_profile *joined,
                        cv_id *maps[CV_SIDES]);

#endif
