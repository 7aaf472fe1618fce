/* One side's numbers, by the joined graph's functions and edges. */
#ifndef CALLVIZ_COMPARE_SIDE_H
#define CALLVIZ_COMPARE_SIDE_H

#include "analysis/compare/noise.h"
#include "analysis/graph.h"
#include "callviz/compare.h"

/* What both sides are laid over. */
typedef struct {
    uint32_t function_count;
    cv_edge_set edges;
} cv_layout;

/* A side's costs stand in one array, so that they can all be treated alike. */
enum { CV_WHOLE_SLOT };

static inline size_t cv_self_slot(cv_id function)
{
    return 1 + 2 * (size_t)function;
}

static inline size_t cv_total_slot(cv_id function)
{
    return cv_self_slot(function) + 1;
}

static inline size_t cv_edge_slot(const cv_layout *layout, cv_id edge)
{
    return cv_self_slot(layout->function_count) + edge;
}

/* Costs and counts are those of the mean run. */
typedef struct {
    cv_node *nodes;
    cv_edge *edges; /* `caller` is CV_NONE where this side lacks the edge */
    double *costs;
    double *variances[2]; /* of the runs' costs, then of their shares; NULL with one run */
    size_t runs;
    double grain; /* what one sample adds to the mean; 0 if unknown */
} cv_side_costs;

/* `map` gives each of the graph's functions its joined id. Lay out both sides before measuring
 * either. */
void cv_layout_add_edges(cv_layout *layout, const cv_graph *graph, const cv_id *map);

cv_side_costs cv_side_costs_of(const cv_side *side, const cv_id *map, cv_layout *layout);
void cv_side_costs_finish(cv_side_costs *measured);

cv_measurement cv_side_costs_read(const cv_side_costs *measured, size_t slot, bool as_share);

#endif
