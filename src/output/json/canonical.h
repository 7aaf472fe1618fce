/* An order for everything in a profile that does not depend on how it was read. */
#ifndef CALLVIZ_OUTPUT_JSON_CANONICAL_H
#define CALLVIZ_OUTPUT_JSON_CANONICAL_H

#include "callviz/analysis.h"

/* An item of some table, `id`, with the numbers that it is sorted by. */
typedef struct {
    cv_id keys[3];
    cv_id id;
} cv_sort_item;

void cv_sort_items(cv_sort_item *items, uint32_t count);

/* `items[i]` is frame i, whose first key is its parent. Returns the frames depth first, with
 * siblings in order of their other keys, for g_free. It shuffles `items`. */
cv_id *cv_sort_tree(cv_sort_item *items, uint32_t count);

/* Where each id stands in `order`, or CV_NONE; ids are under `id_count`. For g_free. */
cv_id *cv_places_in(const cv_id *order, uint32_t count, uint32_t id_count);

/* The present functions by name, located; for g_free. */
cv_id *cv_sort_functions(const cv_graph *graph);

/* A sorted copy of the graph's profile, whose functions start with the graph's. Sums round by their
 * order, so only a graph made from this has the very numbers that reading the file gives.
 * It borrows the original's strings, and nothing can be added to it. */
typedef struct {
    cv_profile profile;
} cv_sorted_profile;

cv_sorted_profile *cv_sorted_profile_create(const cv_graph *graph, bool all_metrics);
void cv_sorted_profile_destroy(cv_sorted_profile *sorted);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_sorted_profile, cv_sorted_profile_destroy)

#endif
