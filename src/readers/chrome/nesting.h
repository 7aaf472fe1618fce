/* From spans of time to a call tree. */
#ifndef CALLVIZ_READERS_CHROME_NESTING_H
#define CALLVIZ_READERS_CHROME_NESTING_H

#include "callviz/model.h"
#include "readers/chrome/spans.h"

/* Adds the frames, and their wall time. `threads` has each track's thread. `children_first` says
 * which of two spans with the same times is inside the other. A span that outlasts the one in which
 * it started goes on under that one's parent; returns how many did. */
uint64_t cv_nest_spans(cv_profile *profile, cv_spans *spans, const cv_id *threads,
                       bool children_first);

#endif
