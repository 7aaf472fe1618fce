/* A view in the making. */
#ifndef CALLVIZ_ANALYSIS_VIEW_BUILDER_H
#define CALLVIZ_ANALYSIS_VIEW_BUILDER_H

#include "analysis/graph.h"
#include "callviz/view.h"

enum { CV_ALWAYS_SHOWN = 5 };

/* By function. */
typedef struct cv_view_ways {
    cv_id *way_in; /* its heaviest edge from an earlier function, or CV_NONE for a root */
    cv_id *root_of;
} cv_view_ways;

typedef struct {
    cv_view *view;
    const cv_graph *graph;
    const cv_pruning *pruning;
    double whole;   /* what the thresholds are shares of */
    cv_id *node_of; /* by function; CV_NONE when it is not shown */
    const cv_id *way_in, *root_of;
} cv_view_builder;

/* An edge's cost; in a comparison, the larger side's. */
static inline double cv_view_edge_weight(const cv_view_builder *builder, cv_id edge)
{
    const cv_comparison *comparison = builder->view->comparison;
    if (comparison)
        return fmax(fmax(comparison->edges[edge].before, comparison->edges[edge].after), 0);
    return cv_edge_cost(&builder->graph->edges[edge]);
}

int cv_view_compare_names(const cv_graph *graph, cv_id a, cv_id b);

void cv_view_find_ways(const cv_view_builder *builder, cv_view_ways *ways);
void cv_view_choose_nodes(cv_view_builder *builder);
/* Under recursion, a chain that only passes cost on may show only once the nodes are joined up.
 * If there is one, sets `keep` for all but the nodes inside it. */
bool cv_view_find_relays(const cv_view_builder *builder, bool *keep);
void cv_view_connect(cv_view_builder *builder);

#endif
