/* From the graph of repeated runs' sum to that of their mean. Samples stay added up. */
#include "analysis/graph.h"

static void divide_tree(cv_call_tree tree, size_t runs)
{
    for (cv_id b = 0; b < tree.count; b++) {
        tree.frames[b].self /= (double)runs;
        tree.frames[b].total /= (double)runs;
        tree.frames[b].calls = cv_count_mean(tree.frames[b].calls, runs);
    }
}

cv_graph *cv_graph_mean(const cv_graph *sum, size_t runs)
{
    cv_graph *graph = cv_graph_copy(sum);
    double n = (double)(graph->runs = runs);
    graph->total /= n;
    graph->omitted /= n;
    graph->unrooted /= n;
    graph->uncalled /= n;
    for (cv_id f = 0; f < graph->node_count; f++) {
        graph->nodes[f].self /= n;
        graph->nodes[f].total /= n;
        graph->nodes[f].outermost /= n;
        graph->nodes[f].calls = cv_count_mean(graph->nodes[f].calls, runs);
    }
    for (cv_id a = 0; a < graph->edge_count; a++) {
        graph->edges[a].total /= n;
        graph->edges[a].count = cv_count_mean(graph->edges[a].count, runs);
    }
    for (cv_id s = 0; s < graph->site_count; s++) {
        graph->sites[s].self /= n;
        graph->sites[s].total /= n;
        graph->sites[s].count = cv_count_mean(graph->sites[s].count, runs);
    }
    for (cv_id c = 0; c < graph->cycle_count; c++)
        graph->cycles[c].total /= n;
    for (cv_id t = 0; t < graph->thread_count; t++)
        graph->threads[t].cost /= n;
    divide_tree(cv_graph_tree(graph), runs);
    divide_tree(graph->tree_by_line, runs);
    return graph;
}
