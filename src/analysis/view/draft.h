/* A view in the making. */
#ifndef CALLVIZ_ANALYSIS_VIEW_DRAFT_H
#define CALLVIZ_ANALYSIS_VIEW_DRAFT_H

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
    cv_id *way_in;  /* its heaviest arc from an earlier function, or CV_NONE for a root */
    cv_id *root_of;
} cv_draft;

/* An arc's cost; in a comparison, the larger side's. */
double cv_draft_arc_weight(const cv_draft *draft, cv_id arc);

void cv_draft_choose_nodes(cv_draft *draft);
void cv_draft_connect(cv_draft *draft);

/* Whether exact stacks say who leads to whom. */
static inline bool cv_draft_has_stacks(const cv_draft *draft)
{
    return draft->graph->tree && !draft->graph->trimmed;
}

#endif
