/* Giving a graph that was saved after its filters what its tables could not hold. */
#include "analysis/graph.h"

static void restore_arcs(cv_graph *graph, const cv_marks *marks)
{
    cv_arc_set set = cv_arc_set_copy_of(graph);
    for (uint32_t i = 0; i < marks->call_count; i++) {
        const cv_call_mark *mark = &marks->calls[i];
        cv_id a = cv_arc_set_add(&set, mark->caller, mark->callee);
        if (a >= graph->arc_count)
            continue;
        graph->arcs[a].indirect = mark->indirect;
        if (mark->unknown)
            graph->arcs[a].total = NAN;
    }
    g_free(set.arcs);
    cv_index_finish(&set.index);
}

/* They are those of the whole graph, so the arcs that are left may not show them. */
static void restore_cycles(cv_graph *graph, const cv_marks *marks)
{
    g_free(graph->cycles);
    graph->cycles = g_new0(cv_cycle, marks->cycle_count + 1);
    graph->cycle_count = marks->cycle_count;
    for (cv_id c = 0; c < marks->cycle_count; c++)
        graph->cycles[c].total = marks->cycle_totals[c];
    for (cv_id f = 0; f < graph->vertex_count; f++) {
        cv_id cycle = graph->vertices[f].cycle = marks->functions[f].cycle;
        if (cycle != CV_NONE)
            graph->cycles[cycle].size++;
    }
}

void cv_graph_restore_marks(cv_graph *graph)
{
    const cv_marks *marks = &graph->profile->marks;
    for (cv_id f = 0; f < graph->vertex_count; f++) {
        cv_vertex *vertex = &graph->vertices[f];
        vertex->estimated = marks->functions[f].estimated;
        vertex->entry = marks->functions[f].entry;
        vertex->pinned = marks->functions[f].pinned;
        if (marks->trimmed)
            vertex->outermost = MIN(vertex->total, marks->functions[f].outermost);
    }
    restore_arcs(graph, marks);
    if (marks->trimmed)
        restore_cycles(graph, marks);
    if (marks->trimmed || marks->branch_count == graph->branch_count) {
        g_free(graph->tree);
        graph->tree = g_memdup2(marks->tree, marks->branch_count * sizeof(cv_branch));
        graph->branch_count = marks->branch_count;
    }
    if (graph->metric->sampled)
        graph->samples = marks->samples;
    graph->unrooted = MIN(graph->total, marks->unrooted);
    graph->trimmed = marks->trimmed;
    graph->filtered = true;
    cv_graph_cap_totals(graph);
}
