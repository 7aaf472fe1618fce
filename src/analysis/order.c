/* Ordering a cycle's members by its measured arcs, so that the heavy calls run forwards. */
#include "analysis/graph.h"

static int compare_arcs(gconstpointer left, gconstpointer right, gpointer data)
{
    const cv_graph *graph = data;
    const cv_arc *a = left, *b = right;
    if ((float)cv_arc_cost(a) != (float)cv_arc_cost(b))
        return cv_arc_cost(a) > cv_arc_cost(b) ? -1 : 1;
    int order = cv_function_compare(cv_graph_function(graph, a->callee),
                                    cv_graph_function(graph, b->callee));
    return order ? order : (a > b) - (a < b);
}

static void offer_callees(const cv_graph *graph, cv_id f, const bool *placed, GTree *frontier)
{
    for (cv_arc *arc = graph->arcs + graph->first_out[f];
         arc < graph->arcs + graph->first_out[f + 1]; arc++)
        if (!placed[arc->callee] && graph->vertices[arc->callee].cycle == graph->vertices[f].cycle)
            g_tree_insert(frontier, arc, NULL);
}

/* Next comes the member that an earlier function calls most heavily. */
static void order_cycle(const cv_graph *graph, cv_id *members, uint32_t size, bool *placed)
{
    g_autoptr(GTree) frontier = g_tree_new_with_data(compare_arcs, (void *)graph);
    cv_id cycle = graph->vertices[members[0]].cycle;
    for (uint32_t m = 0; m < size; m++)
        for (uint32_t i = graph->first_in[members[m]]; i < graph->first_in[members[m] + 1]; i++)
            if (graph->vertices[graph->arcs[graph->in_arcs[i]].caller].cycle != cycle)
                g_tree_insert(frontier, &graph->arcs[graph->in_arcs[i]], NULL);
    uint32_t count = 0;
    if (!g_tree_node_first(frontier)) {
        placed[members[count++]] = true;
        offer_callees(graph, members[0], placed, frontier);
    }
    for (GTreeNode *first; (first = g_tree_node_first(frontier));) {
        const cv_arc *arc = g_tree_node_key(first);
        g_tree_remove(frontier, arc);
        if (placed[arc->callee])
            continue;
        placed[members[count++] = arc->callee] = true;
        offer_callees(graph, arc->callee, placed, frontier);
    }
}

void cv_graph_order_cycles_by_cost(cv_graph *graph)
{
    g_autofree bool *placed = g_new0(bool, graph->vertex_count + 1);
    for (uint32_t i = 0; i < graph->function_count;) {
        cv_id cycle = graph->vertices[graph->order[i]].cycle;
        uint32_t size = cycle == CV_NONE ? 1 : graph->cycles[cycle].size;
        if (size > 1)
            order_cycle(graph, graph->order + i, size, placed);
        i += size;
    }
}
