/* Flow decomposition: paths from the roots that together carry a graph's costs. */
#ifndef CALLVIZ_ANALYSIS_PATHS_H
#define CALLVIZ_ANALYSIS_PATHS_H

#include "callviz/analysis.h"

typedef struct {
    const char *file;
    uint32_t line; /* 0 when unknown */
    cv_id function;
    bool inlined; /* into its caller */
} cv_path_step;

typedef struct {
    const cv_path_step *steps; /* innermost first */
    uint32_t depth;
    double cost, samples;
} cv_path;

/* There are no more paths than lines, nodes and edges. Stops once `visit` returns false. */
void cv_graph_decompose(const cv_graph *graph, bool (*visit)(void *data, const cv_path *path),
                        void *data);

#endif
