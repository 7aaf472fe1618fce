/* Where cost goes in a graph without stacks, if every function treats all its callers alike. */
#ifndef CALLVIZ_ANALYSIS_FLOW_H
#define CALLVIZ_ANALYSIS_FLOW_H

#include "analysis/graph.h"

/* By edge: the part of its callee's cost that comes by it, by call counts where there is no cost.
 * With `positions`, edges that run against that order get none. For g_free. */
double *cv_flow_caller_shares(const cv_graph *graph, const uint32_t *positions);

/* Follows cost down through hidden functions. */
typedef struct cv_flow cv_flow;

typedef struct {
    cv_id function;
    double cost;
} cv_arrival;

/* Amounts under `least` are followed no further; with 0, even calls that cost nothing are. */
cv_flow *cv_flow_create(const cv_graph *graph, const bool *hidden, double least);
void cv_flow_destroy(cv_flow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_flow, cv_flow_destroy)

/* The visible functions that `source` reaches through hidden ones alone, as cv_arrival, until the
 * next call. `absorbed` is the cost that ends in hidden functions. */
const GArray *cv_flow_from(cv_flow *flow, cv_id source, double *absorbed);

/* Adds to `set` an edge from each node to the visible ones that it reaches through hidden ones
 * alone, with `parts[node]` of that cost; 0 gives it none. The work is bounded: past that, small
 * amounts are not followed, and the graph gets a warning. */
void cv_graph_connect_across(cv_graph *graph, const bool *hidden, const double *parts,
                             cv_edge_set *set);

#endif
