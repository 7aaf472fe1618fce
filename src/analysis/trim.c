/* Dropping functions and arcs while every other number stays as it is. */
#include "analysis/graph.h"

void cv_graph_account_for_loss(cv_graph *graph)
{
    double left = 0;
    for (cv_id f = 0; f < graph->vertex_count; f++)
        left += graph->vertices[f].present ? graph->vertices[f].self : 0;
    graph->omitted = graph->total - left > 1e-12 * graph->total ? graph->total - left : 0;
    graph->filtered = true;
}

static void splice_tree(cv_graph *graph)
{
    g_autofree cv_id *moved = g_new0(cv_id, graph->branch_count);
    cv_branch_set set = {0};
    for (cv_id b = 0; b < graph->branch_count; b++) {
        cv_branch branch = graph->tree[b];
        moved[b] = branch.parent == CV_NONE ? CV_NONE : moved[branch.parent];
        if (!graph->vertices[branch.function].present)
            continue;
        if (moved[b] != CV_NONE)
            branch.indirect |= !graph->vertices[graph->tree[branch.parent].function].present;
        moved[b] = cv_branch_set_add(&set, moved[b], &branch);
    }
    cv_graph_take_tree(graph, &set);
}

void cv_graph_trim(cv_graph *graph, const bool *marked)
{
    bool any = false;
    for (cv_id f = 0; f < graph->vertex_count; f++) {
        any |= graph->vertices[f].present && marked[f];
        graph->vertices[f].present &= !marked[f];
    }
    if (!any)
        return;
    graph->trimmed = true;
    cv_graph_link(graph);
    if (graph->tree)
        splice_tree(graph);
    cv_graph_account_for_loss(graph);
}

void cv_graph_apply_thresholds(cv_graph *graph, double node_share, double arc_share)
{
    /* A share that is exactly the threshold must not fall under it by rounding. */
    double whole = graph->total * (1 - 1e-12);
    uint32_t kept = 0;
    for (cv_id a = 0; a < graph->arc_count; a++)
        if (!(graph->arcs[a].total < arc_share * whole))
            graph->arcs[kept++] = graph->arcs[a];
    if (kept < graph->arc_count) {
        graph->arc_count = kept;
        graph->trimmed = graph->filtered = true;
        cv_graph_link(graph);
    }
    g_autofree bool *small = g_new(bool, graph->vertex_count);
    for (cv_id f = 0; f < graph->vertex_count; f++)
        small[f] = graph->vertices[f].total < node_share * whole;
    cv_graph_trim(graph, small);
}
