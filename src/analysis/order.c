/* Ordering a cycle's members by its measured edges, so that the heavy calls run forwards. */
#include "analysis/graph.h"

static int compare_edges(gconstpointer left, gconstpointer right, gpointer data)
{
    const cv_graph *graph = data;
    const cv_edge *a = left, *b = right;
    if ((float)cv_edge_cost(a) != (float)cv_edge_cost(b))
        return cv_edge_cost(a) > cv_edge_cost(b) ? -1 : 1;
    int order = cv_function_compare(cv_graph_function(graph, a->callee),
                                    cv_graph_function(graph, b->callee));
    return order ? order : (a > b) - (a < b);
}

static void offer_callees(const cv_graph *graph, cv_id f, const bool *placed, GTree *frontier)
{
    for (cv_edge *edge = graph->edges + graph->first_out[f];
         edge < graph->edges + graph->first_out[f + 1]; edge++)
        if (!placed[edge->callee] && graph->nodes[edge->callee].cycle == graph->nodes[f].cycle)
            g_tree_insert(frontier, edge, NULL);
}

/* Next comes the member that an earlier function calls most heavily. */
static void order_cycle(const cv_graph *graph, cv_id *members, uint32_t size, bool *placed)
{
    g_autoptr(GTree) frontier = g_tree_new_with_data(compare_edges, (void *)graph);
    cv_id cycle = graph->nodes[members[0]].cycle;
    for (uint32_t m = 0; m < size; m++)
        for (uint32_t i = graph->first_in[members[m]]; i < graph->first_in[members[m] + 1]; i++)
            if (graph->nodes[graph->edges[graph->in_edges[i]].caller].cycle != cycle)
                g_tree_insert(frontier, &graph->edges[graph->in_edges[i]], NULL);
    uint32_t count = 0;
    if (!g_tree_node_first(frontier) || cv_unattributed_calls(graph, members[0]) > 0) {
        placed[members[count++]] = true;
        offer_callees(graph, members[0], placed, frontier);
    }
    for (GTreeNode *first; (first = g_tree_node_first(frontier));) {
        const cv_edge *edge = g_tree_node_key(first);
        g_tree_remove(frontier, edge);
        if (placed[edge->callee])
            continue;
        placed[members[count++] = edge->callee] = true;
        offer_callees(graph, edge->callee, placed, frontier);
    }
}

void cv_graph_order_cycles_by_cost(cv_graph *graph)
{
    g_autofree bool *placed = g_new0(bool, graph->node_count + 1);
    for (uint32_t i = 0; i < graph->function_count;) {
        cv_id cycle = graph->nodes[graph->order[i]].cycle;
        uint32_t size = cycle == CV_NONE ? 1 : graph->cycles[cycle].size;
        if (size > 1)
            order_cycle(graph, graph->order + i, size, placed);
        i += size;
    }
}
