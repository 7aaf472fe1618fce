/* Dropping functions and edges while every other number stays as it is. */
#include "analysis/graph.h"
#include "callviz/compare.h"

void cv_graph_account_for_loss(cv_graph *graph)
{
    double left = 0;
    for (cv_id f = 0; f < graph->node_count; f++)
        left += graph->nodes[f].present ? graph->nodes[f].self : 0;
    graph->omitted = graph->total - left > 1e-12 * graph->total ? graph->total - left : 0;
    graph->filtered = true;
}

static void splice_tree(cv_graph *graph)
{
    cv_call_tree tree = cv_graph_finest_tree(graph);
    g_autofree cv_id *moved = g_new0(cv_id, tree.count);
    cv_frame_set set = {0};
    for (cv_id b = 0; b < tree.count; b++) {
        cv_frame frame = tree.frames[b];
        moved[b] = frame.parent == CV_NONE ? CV_NONE : moved[frame.parent];
        if (!graph->nodes[frame.function].present)
            continue;
        if (moved[b] != CV_NONE)
            frame.indirect |= !graph->nodes[tree.frames[frame.parent].function].present;
        moved[b] = cv_frame_set_add(&set, moved[b], &frame);
    }
    cv_graph_take_tree(graph, &set);
}

void cv_graph_trim(cv_graph *graph, const bool *marked)
{
    bool any = false;
    for (cv_id f = 0; f < graph->node_count; f++) {
        any |= graph->nodes[f].present && marked[f];
        graph->nodes[f].present &= !marked[f];
    }
    if (!any)
        return;
    graph->trimmed = true;
    cv_graph_link(graph);
    if (graph->tree)
        splice_tree(graph);
    cv_graph_account_for_loss(graph);
}

/* A share that is exactly the threshold must not fall under it by rounding. */
static const double leniency = 1 - 1e-12;

static void keep_first_edges(cv_graph *graph, uint32_t count)
{
    if (count == graph->edge_count)
        return;
    graph->edge_count = count;
    graph->trimmed = graph->filtered = true;
    cv_graph_link(graph);
}

void cv_graph_apply_thresholds(cv_graph *graph, double node_share, double edge_share)
{
    double whole = graph->total * leniency;
    uint32_t kept = 0;
    for (cv_id a = 0; a < graph->edge_count; a++)
        if (!(graph->edges[a].total < edge_share * whole))
            graph->edges[kept++] = graph->edges[a];
    keep_first_edges(graph, kept);
    g_autofree bool *small = g_new0(bool, graph->node_count + 1);
    for (cv_id f = 0; f < graph->node_count; f++)
        small[f] = graph->nodes[f].total < node_share * whole;
    cv_graph_trim(graph, small);
}

/* An unknown change is not small. */
static bool is_small(const cv_comparison *comparison, const cv_change *change, double share)
{
    double whole = comparison->options.shares ? 1 : comparison->whole.before;
    return fabs(change->after - change->before) < share * whole * leniency;
}

bool cv_comparison_reaches(const cv_comparison *comparison, cv_id function, double share)
{
    const cv_function_change *change = &comparison->functions[function];
    return !is_small(comparison, &change->self, share) ||
           !is_small(comparison, &change->total, share);
}

cv_change *cv_comparison_apply_thresholds(const cv_comparison *comparison, cv_graph *copy,
                                          double node_share, double edge_share)
{
    g_autofree bool *small = g_new0(bool, copy->node_count + 1);
    for (cv_id f = 0; f < copy->node_count; f++)
        small[f] = !cv_comparison_reaches(comparison, f, node_share);
    /* Linking keeps the order of edges, so the changes stay in step if no more are dropped. */
    cv_change *changes = g_new(cv_change, copy->edge_count + 1);
    uint32_t kept = 0;
    for (cv_id a = 0; a < copy->edge_count; a++) {
        cv_edge edge = copy->edges[a];
        if (small[edge.caller] || small[edge.callee] ||
            is_small(comparison, &comparison->edges[a], edge_share))
            continue;
        changes[kept] = comparison->edges[a];
        copy->edges[kept++] = edge;
    }
    keep_first_edges(copy, kept);
    cv_graph_trim(copy, small);
    return changes;
}
