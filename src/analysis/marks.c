/* Giving a graph that was saved after its filters what its tables could not hold. */
#include "analysis/graph.h"

static void restore_edges(cv_graph *graph, const cv_marks *marks)
{
    cv_edge_set set = cv_edge_set_copy_of(graph);
    for (uint32_t i = 0; i < marks->call_count; i++) {
        const cv_call_mark *mark = &marks->calls[i];
        cv_id a = cv_edge_set_add(&set, mark->caller, mark->callee);
        if (a >= graph->edge_count)
            continue;
        graph->edges[a].indirect = mark->indirect;
        if (mark->unknown)
            graph->edges[a].total = NAN;
    }
    g_free(set.edges);
    cv_index_finish(&set.index);
}

/* They are those of the whole graph, so the edges that are left may not show them. */
static void restore_cycles(cv_graph *graph, const cv_marks *marks)
{
    g_free(graph->cycles);
    graph->cycles = g_new0(cv_cycle, marks->cycle_count + 1);
    graph->cycle_count = marks->cycle_count;
    for (cv_id c = 0; c < marks->cycle_count; c++)
        graph->cycles[c].total = marks->cycle_totals[c];
    for (cv_id f = 0; f < graph->node_count; f++) {
        cv_id cycle = graph->nodes[f].cycle = marks->functions[f].cycle;
        if (cycle != CV_NONE)
            graph->cycles[cycle].size++;
    }
}

void cv_graph_restore_marks(cv_graph *graph)
{
    const cv_marks *marks = &graph->profile->marks;
    for (cv_id f = 0; f < graph->node_count; f++) {
        cv_node *node = &graph->nodes[f];
        node->estimated = marks->functions[f].estimated;
        node->entry = marks->functions[f].entry;
        node->pinned = marks->functions[f].pinned;
        if (marks->trimmed)
            node->outermost = MIN(node->total, marks->functions[f].outermost);
    }
    restore_edges(graph, marks);
    if (marks->trimmed)
        restore_cycles(graph, marks);
    if (marks->trimmed || marks->frame_count == graph->frame_count) {
        g_free(graph->tree);
        graph->tree = g_memdup2(marks->tree, marks->frame_count * sizeof(cv_frame));
        graph->frame_count = marks->frame_count;
    }
    if (graph->metric->sampled)
        graph->samples = marks->samples;
    graph->unrooted = MIN(graph->total, marks->unrooted);
    graph->trimmed = marks->trimmed;
    graph->filtered = true;
    cv_graph_cap_totals(graph);
}
