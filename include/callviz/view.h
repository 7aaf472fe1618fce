/* The part of a graph that is drawn, pruned so that it still tells the truth. */
#ifndef CALLVIZ_VIEW_H
#define CALLVIZ_VIEW_H

#include "callviz/compare.h"

typedef struct {
    double node_share, edge_share; /* thresholds, from 0 to 1 */
    uint32_t max_nodes;            /* 0 for no budget */
    bool tidy;                     /* leave out the lesser callers that would tangle the picture */
    bool selective;                /* leave out functions that say little, even within the budget */
    bool thresholds_only;          /* as gprof2dot prunes: nothing is kept or joined up besides */
} cv_pruning;

typedef struct {
    cv_id function;
    double importance;   /* like a share of the whole; without any cost, only a rank */
    double hidden_below; /* cost in its callees that ends in no shown function */
    unsigned hot_rank;   /* 1 to 3 for the hot spots, or 0 */
    bool essential;      /* one of the hottest, asked for by name, main, or a root of those */
    bool stands_alone;   /* a root that leads to no shown function */
    bool on_heaviest_path;
} cv_view_node;

typedef struct {
    cv_id from, to;     /* nodes of the view */
    cv_id direct;       /* the direct call in the graph, or CV_NONE */
    uint64_t count;     /* of direct calls, or CV_UNKNOWN */
    double total;       /* direct and through hidden functions; NAN when unknown */
    bool indirect;      /* a real part of it passes through hidden functions */
    bool primary;       /* the way by which `to` hangs from a root */
    bool attaches_root; /* `from` is a root that no primary edge leaves, and this is its heaviest */
    bool on_heaviest_path;
    bool lesser;  /* the picture holds together without it */
    double share; /* of the whole, or a guess; doubled for a box's main way out, to keep it in */
} cv_view_edge;

typedef struct {
    const cv_graph *graph;
    const cv_comparison *comparison; /* or NULL */
    cv_pruning pruning;
    cv_view_node *nodes; /* the most important first */
    cv_view_edge *edges; /* the heaviest first */
    uint32_t node_count, edge_count;
    uint32_t omitted_edges; /* between shown functions */
    double largest_omitted_edge;
    struct cv_view_ways *ways; /* shared with the views made from this one */
} cv_view;

/* With a comparison, `graph` is its graph, and functions count by the size of their change. */
cv_view *cv_view_create(const cv_graph *graph, const cv_comparison *comparison,
                        const cv_pruning *pruning);
/* A view of the nodes for which `keep` is true, joined up afresh. Nothing is ranked again. */
cv_view *cv_view_narrow(const cv_view *view, const bool *keep);
/* Leaves out a lesser edge. Later edges move up. */
void cv_view_omit_edge(cv_view *view, cv_id edge);
void cv_view_destroy(cv_view *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_view, cv_view_destroy)

#endif
