/* How each function hangs from a root. */
#include "analysis/view/builder.h"

int cv_view_compare_names(const cv_graph *graph, cv_id a, cv_id b)
{
    return cv_function_compare(cv_graph_function(graph, a), cv_graph_function(graph, b));
}

static bool is_better_way(const cv_view_builder *builder, cv_id edge, cv_id best)
{
    if (best == CV_NONE)
        return true;
    const cv_edge *ours = &builder->graph->edges[edge], *theirs = &builder->graph->edges[best];
    double difference = cv_view_edge_weight(builder, edge) - cv_view_edge_weight(builder, best);
    if (fabs(difference) > 1e-12 * builder->whole)
        return difference > 0;
    if (ours->count != theirs->count)
        return ours->count > theirs->count;
    return cv_view_compare_names(builder->graph, ours->caller, theirs->caller) < 0;
}

static void find_ways_in(const cv_view_builder *builder, cv_view_ways *ways)
{
    const cv_graph *graph = builder->graph;
    g_autofree uint32_t *positions = cv_graph_positions(graph);
    for (cv_id a = 0; a < graph->edge_count; a++) {
        const cv_edge *edge = &graph->edges[a];
        if (positions[edge->caller] < positions[edge->callee] &&
            is_better_way(builder, a, ways->way_in[edge->callee]))
            ways->way_in[edge->callee] = a;
    }
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i], best = ways->way_in[f];
        ways->root_of[f] = best == CV_NONE ? f : ways->root_of[graph->edges[best].caller];
    }
}

/* With stacks, a function's root is that of its heaviest stack. */
static void find_roots_in_tree(const cv_view_builder *builder, cv_view_ways *ways)
{
    const cv_graph *graph = builder->graph;
    g_autofree cv_id *roots = g_new0(cv_id, graph->frame_count);
    g_autofree double *heaviest = g_new0(double, graph->node_count);
    for (cv_id b = 0; b < graph->frame_count; b++) {
        const cv_frame *frame = &graph->tree[b];
        cv_id f = frame->function;
        roots[b] = frame->parent == CV_NONE ? f : roots[frame->parent];
        if (frame->total > heaviest[f] ||
            (frame->total == heaviest[f] && heaviest[f] > 0 &&
             cv_view_compare_names(graph, roots[b], ways->root_of[f]) < 0)) {
            heaviest[f] = frame->total;
            ways->root_of[f] = roots[b];
        }
    }
}

void cv_view_find_ways(const cv_view_builder *builder, cv_view_ways *ways)
{
    find_ways_in(builder, ways);
    if (cv_graph_has_stacks(builder->graph))
        find_roots_in_tree(builder, ways);
}
