/* One side's numbers, by the joined graph's functions and arcs. */
#ifndef CALLVIZ_COMPARE_TALLY_H
#define CALLVIZ_COMPARE_TALLY_H

#include "analysis/compare/noise.h"
#include "analysis/graph.h"
#include "callviz/compare.h"

/* What both sides are laid over. */
typedef struct {
    uint32_t function_count;
    cv_arc_set arcs;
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

static inline size_t cv_arc_slot(const cv_layout *layout, cv_id arc)
{
    return cv_self_slot(layout->function_count) + arc;
}

/* Costs and counts are those of the mean run. */
typedef struct {
    cv_vertex *vertices;
    cv_arc *arcs; /* `caller` is CV_NONE where this side lacks the arc */
    double *costs;
    double *variances[2]; /* of the runs' costs, then of their shares; NULL with one run */
    size_t runs;
    double grain; /* what one sample adds to the mean; 0 if unknown */
} cv_tally;

/* `map` gives each of the graph's functions its joined id. Lay out both sides before tallying. */
void cv_layout_add_arcs(cv_layout *layout, const cv_graph *graph, const cv_id *map);

cv_tally cv_tally_of(const cv_side *side, const cv_id *map, cv_layout *layout);
void cv_tally_finish(cv_tally *tally);

cv_measurement cv_tally_read(const cv_tally *tally, size_t slot, bool as_share);

#endif
