/* Dropping functions and arcs while every other number stays as it is. */
#include "analysis/graph.h"
#include "callviz/compare.h"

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

/* A share that is exactly the threshold must not fall under it by rounding. */
static const double leniency = 1 - 1e-12;

static void keep_first_arcs(cv_graph *graph, uint32_t count)
{
    if (count == graph->arc_count)
        return;
    graph->arc_count = count;
    graph->trimmed = graph->filtered = true;
    cv_graph_link(graph);
}

void cv_graph_apply_thresholds(cv_graph *graph, double node_share, double arc_share)
{
    double whole = graph->total * leniency;
    uint32_t kept = 0;
    for (cv_id a = 0; a < graph->arc_count; a++)
        if (!(graph->arcs[a].total < arc_share * whole))
            graph->arcs[kept++] = graph->arcs[a];
    keep_first_arcs(graph, kept);
    g_autofree bool *small = g_new0(bool, graph->vertex_count + 1);
    for (cv_id f = 0; f < graph->vertex_count; f++)
        small[f] = graph->vertices[f].total < node_share * whole;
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
                                          double node_share, double arc_share)
{
    g_autofree bool *small = g_new0(bool, copy->vertex_count + 1);
    for (cv_id f = 0; f < copy->vertex_count; f++)
        small[f] = !cv_comparison_reaches(comparison, f, node_share);
    /* Linking keeps the order of arcs, so the changes stay in step if no more are dropped. */
    cv_change *changes = g_new(cv_change, copy->arc_count + 1);
    uint32_t kept = 0;
    for (cv_id a = 0; a < copy->arc_count; a++) {
        cv_arc arc = copy->arcs[a];
        if (small[arc.caller] || small[arc.callee] ||
            is_small(comparison, &comparison->arcs[a], arc_share))
            continue;
        changes[kept] = comparison->arcs[a];
        copy->arcs[kept++] = arc;
    }
    keep_first_arcs(copy, kept);
    cv_graph_trim(copy, small);
    return changes;
}
