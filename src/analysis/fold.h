/* Folding: a call into a library is one node, which holds all the library's cost beneath it. */
#ifndef CALLVIZ_ANALYSIS_FOLD_H
#define CALLVIZ_ANALYSIS_FOLD_H

#include "analysis/graph.h"

typedef enum {
    CV_OWN_CODE,
    CV_LIBRARY_CODE,
    CV_UNKNOWN_CODE, /* an address in no module, which is taken to be like its caller */
} cv_code_kind;

/* Fills `kinds`, by node. */
void cv_graph_find_system_code(const cv_graph *graph, cv_code_kind *kinds);

/* `marked` is library code besides the system's. `roots` stay open, as if nothing called them. */
void cv_graph_fold(cv_graph *graph, const bool *marked, const bool *roots);
/* The part of that for a graph without stacks. Nodes say whether they are `library`. */
void cv_graph_fold_in_proportion(cv_graph *graph, const bool *roots);

#endif
