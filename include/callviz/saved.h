/* What filters left on a graph that was then saved, and that a profile's facts cannot hold. */
#ifndef CALLVIZ_SAVED_H
#define CALLVIZ_SAVED_H

#include "callviz/analysis.h"
#include "callviz/readers.h"

/* Makes the new graph of the profile that the marks were read with what it was when saved. */
void cv_marks_restore(const cv_marks *marks, cv_graph *graph);
void cv_marks_destroy(cv_marks *marks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_marks, cv_marks_destroy)

#endif
