/* A graph's facts as profiles of their own, for a saved file's tables. */
#ifndef CALLVIZ_OUTPUT_JSON_LISTED_H
#define CALLVIZ_OUTPUT_JSON_LISTED_H

#include "callviz/analysis.h"

/* The functions that a file lists: the graph's present nodes, by name. */
typedef struct {
    const cv_graph *graph;
    cv_id *order, *ids; /* the nodes as written, and the reverse */
} cv_listing;

cv_listing cv_listing_of(const cv_graph *graph);
void cv_listing_finish(cv_listing *listing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cv_listing, cv_listing_finish)

/* All the profile's facts by listed function. Its first functions are those, and each function's
 * location has the same id. */
cv_profile *cv_listed_facts(const cv_listing *listing);

static inline bool cv_has_stacks_by_line(const cv_graph *graph)
{
    return graph->tree_by_line.frames && cv_graph_has_stacks(graph) && !graph->grain.lines;
}

/* What filters left of such stacks, by location. Its functions are the listed ones. */
cv_profile *cv_listed_stacks(const cv_listing *listing);
/* What they left of one of the runs behind `mean`, less what thresholds took from the mean. */
cv_profile *cv_listed_run(const cv_listing *mean, const cv_graph *run);

#endif
