/* A view in the making. */
#ifndef CALLVIZ_ANALYSIS_VIEW_BUILDER_H
#define CALLVIZ_ANALYSIS_VIEW_BUILDER_H

#include "analysis/graph.h"
#include "callviz/view.h"

enum { CV_ALWAYS_SHOWN = 5 };

typedef struct {
    cv_view *view;
    const cv_graph *graph;
    const cv_pruning *pruning;
    double whole; /* what the thresholds are shares of */
    /* By function. */
    cv_id *node_of; /* CV_NONE when it is not shown */
    cv_id *way_in;  /* its heaviest edge from an earlier function, or CV_NONE for a root */
    cv_id *root_of;
} cv_view_builder;

/* An edge's cost; in a comparison, the larger side's. */
double cv_view_edge_weight(const cv_view_builder *builder, cv_id edge);

void cv_view_choose_nodes(cv_view_builder *builder);
void cv_view_connect(cv_view_builder *builder);

#endif
