/* The steps by which a graph is built and rebuilt. */
#ifndef CALLVIZ_ANALYSIS_GRAPH_H
#define CALLVIZ_ANALYSIS_GRAPH_H

#include "callviz/analysis.h"

#include <math.h>

static inline double cv_edge_cost(const cv_edge *edge)
{
    return isnan(edge->total) ? 0 : edge->total;
}

/* gprof -c lists calls that the code could make but never did. */
static inline bool cv_edge_was_taken(const cv_edge *edge)
{
    return edge->count != 0 || edge->total > 0;
}

struct cv_node_map {
    cv_function *functions; /* by node */
    uint32_t count;
    cv_id *of_location; /* NULL unless the grain is the line */
    cv_id *entries;     /* likewise; by function, the node at which its calls arrive */
    bool *is_split;     /* by function: it holds lines or inlined code */
};

/* Every graph ends in two nodes that only `cv_graph_simplify` makes present. */
enum { CV_SPARE_NODES = 2 };

static inline cv_id cv_graph_kernel_node(const cv_graph *graph)
{
    return graph->node_count - 2;
}

static inline cv_id cv_graph_unknown_node(const cv_graph *graph)
{
    return graph->node_count - 1;
}

/* Copies of a graph share it, by g_rc_box_acquire. */
cv_node_map *cv_node_map_create(const cv_profile *profile, cv_grain grain);
void cv_node_map_release(cv_node_map *map);
/* Adds absent nodes before the spare ones, to a graph that has no copies. */
void cv_graph_add_nodes(cv_graph *graph, const cv_function *functions, uint32_t count);

/* The node at which calls arrive in the function that holds `location`. */
static inline cv_id cv_graph_entry_at(const cv_graph *graph, cv_id location)
{
    cv_id host = graph->profile->locations[location].host;
    return graph->map->entries ? graph->map->entries[host] : host;
}

/* A graph in which no node is present yet. */
cv_graph *cv_graph_create_empty(cv_profile *profile, const cv_metric *metric, cv_grain grain);
cv_graph *cv_graph_copy_without_lines(const cv_graph *graph);

/* Once whole functions have their totals, shares them out among lines and inlined functions. */
void cv_graph_refine(cv_graph *graph, const bool *threads);
/* Makes `costs` the graph's lines. `map`, unless NULL, gives each of their nodes' ids in it. */
void cv_graph_set_lines(cv_graph *graph, const cv_source_costs *costs, const cv_id *map,
                        double runs);

/* Gives what each node has `gained` in self cost to its lines that call `hidden` nodes. */
void cv_graph_charge_lines(cv_graph *graph, const bool *hidden, const double *gained);

/* Edges being gathered, one for each caller and callee. Start from zero. */
typedef struct {
    cv_edge *edges;
    uint32_t count;
    size_t capacity;
    cv_index index;
} cv_edge_set;

/* An empty one with room for as many edges as the graph has. */
cv_edge_set cv_edge_set_sized_for(const cv_graph *graph);
/* Finds the edge, or adds it with an unknown count and a total of 0. */
cv_id cv_edge_set_add(cv_edge_set *set, cv_id caller, cv_id callee);
/* Finds or adds the edge with `like`'s ends, and adds its numbers. A NAN total adds nothing. */
cv_id cv_edge_set_join(cv_edge_set *set, const cv_edge *like);
/* CV_NONE if it is not there. */
cv_id cv_edge_set_find(cv_edge_set *set, cv_id caller, cv_id callee);
void cv_edge_set_finish(cv_edge_set *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cv_edge_set, cv_edge_set_finish)
cv_edge_set cv_edge_set_copy_of(const cv_graph *graph);
/* Gives the edges to the graph in place of its own, then links it. */
void cv_graph_take_edges(cv_graph *graph, cv_edge_set *set);

/* The same for a graph without stacks whose nodes were joined: its cycles are found afresh. */
void cv_graph_relink(cv_graph *graph, cv_edge_set *set);

/* Drops edges with an absent end, sorts the rest by caller, and makes the look-ups and `order`.
 * It finds the cycles afresh, with totals of 0, unless the graph is trimmed. */
void cv_graph_link(cv_graph *graph);
void cv_graph_find_cycles(cv_graph *graph);

/* For measured edges, in place of the breadth-first order. */
void cv_graph_order_cycles_by_cost(cv_graph *graph);

static inline bool cv_edge_is_recursive(const cv_graph *graph, const cv_edge *edge)
{
    cv_id cycle = graph->nodes[edge->caller].cycle;
    return edge->caller == edge->callee ||
           (cycle != CV_NONE && cycle == graph->nodes[edge->callee].cycle);
}

/* A function's self cost and that of its calls; those inside its cycle only with `inside_too`. */
double cv_own_and_called(const cv_graph *graph, cv_id f, bool inside_too);
/* The calls to a function that no edge accounts for. */
double cv_unattributed_calls(const cv_graph *graph, cv_id f);

/* An error of this share of the whole makes a total uncertain. */
#define CV_FAR_OFF 0.1
/* Marks the estimated totals that the counts leave room to be far off, and sets `uncalled`. */
void cv_graph_mark_uncertain(cv_graph *graph);

/* Totals from the edges' counts, or from their present totals where counts are unknown. */
void cv_graph_estimate_totals(cv_graph *graph);
/* Totals from measured edges; with `given`, the nodes have theirs already. */
void cv_graph_measure_totals(cv_graph *graph, bool given);
/* A cycle costs its members' self cost and what they call outside it. */
void cv_graph_sum_cycles(cv_graph *graph);
/* Enforces self <= total <= the whole, and that no edge exceeds either end. */
void cv_graph_cap_totals(cv_graph *graph);

/* A call tree being gathered, one frame for each parent, function and location. Start from zero. */
typedef struct {
    cv_frame *frames;
    uint32_t count;
    cv_index index;
} cv_frame_set;

/* Finds or adds the frame for `like`'s function under `parent`, and adds `like`'s numbers. */
cv_id cv_frame_set_add(cv_frame_set *set, cv_id parent, const cv_frame *like);
/* The tree by line, if the graph has one. Filters work on this, and the other follows from it. */
cv_call_tree cv_graph_finest_tree(const cv_graph *graph);
void cv_graph_take_tree(cv_graph *graph, cv_frame_set *set);

/* Adds what the tree measures to the nodes and edges, and links the graph. */
void cv_graph_add_tree_totals(cv_graph *graph);
/* Takes a new tree, and works the nodes and edges out afresh from it. */
void cv_graph_replace_tree(cv_graph *graph, cv_frame_set *set);
/* The `kept` nodes stay even if they are in no stack. */
void cv_graph_replace_tree_keeping(cv_graph *graph, cv_frame_set *set, const bool *kept);
/* By node: whether its calls were counted, no sample met it, and its mark is `wanted`. For g_free.
 */
bool *cv_graph_list_unsampled(const cv_graph *graph, const bool *marks, bool wanted);
/* Leaves only the edges that count calls which the tree does not hold. */
void cv_graph_keep_calls_beside_tree(cv_graph *graph);

static inline cv_call_tree cv_graph_tree(const cv_graph *graph)
{
    return (cv_call_tree){graph->tree, graph->frame_count};
}

/* Adds to `sums[keys[b]]` the total of each frame b that has no ancestor with the same key, so
 * that a stack counts once. Keys are under `key_count`, or CV_NONE. */
void cv_tree_sum_once(cv_call_tree tree, const cv_id *keys, uint32_t key_count, double *sums);

/* Whether any edge is a real call. */
bool cv_graph_has_calls(const cv_graph *graph);

/* Marks the functions at which stacks rightly start, and measures those that start elsewhere. */
void cv_graph_find_entries(cv_graph *graph, const bool *threads);
bool cv_is_main(const char *name);
/* The first in `order`, or CV_NONE. */
cv_id cv_graph_find_main(const cv_graph *graph);
/* A bare address, or "[unknown]". */
bool cv_is_nameless(const char *name);
/* A start-up function with this share of the self cost is worth seeing. */
#define CV_NOTABLE_START_UP 0.01
/* The C library's frames above main or a thread's own function. */
bool cv_is_start_up(const char *name);

/* Each present function's place in `order`. For g_free. */
uint32_t *cv_graph_positions(const cv_graph *graph);

/* Filters. `marked` is by function. */
void cv_graph_focus(cv_graph *graph, const bool *marked, bool keep_marked);
void cv_graph_hide(cv_graph *graph, const bool *marked);
/* Each present node f becomes part of `into[f]`, which goes into no other. */
void cv_graph_merge(cv_graph *graph, const cv_id *into);
/* Returns the group of each node that was present, for g_free. */
cv_id *cv_graph_group(cv_graph *graph, cv_grouping grouping);
/* For g_free. */
char *cv_group_name(const cv_function *function, cv_grouping grouping);
/* Drops the marked functions and changes no other number. */
void cv_graph_trim(cv_graph *graph, const bool *marked);
/* Moves the self cost that a filter took away to `omitted`. */
void cv_graph_account_for_loss(cv_graph *graph);

void cv_graph_fail_unmatched_module(const cv_graph *graph, const char *option, const char *pattern,
                                    GError **error);

static inline bool cv_thread_is_chosen(const bool *threads, cv_id thread)
{
    return !threads || (thread != CV_NONE && threads[thread]);
}

#endif
