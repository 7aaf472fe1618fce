/* Totals from measured edges, and the limits that all totals keep to. */
#include "analysis/graph.h"

double cv_own_and_called(const cv_graph *graph, cv_id f, bool inside_too)
{
    double sum = graph->nodes[f].self;
    for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++) {
        const cv_edge *edge = &graph->edges[a];
        if (edge->callee != f && (inside_too || !cv_edge_is_recursive(graph, edge)))
            sum += cv_edge_cost(edge);
    }
    return sum;
}

void cv_graph_sum_cycles(cv_graph *graph)
{
    for (cv_id c = 0; c < graph->cycle_count; c++)
        graph->cycles[c].total = 0;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        if (graph->nodes[f].cycle != CV_NONE)
            graph->cycles[graph->nodes[f].cycle].total += cv_own_and_called(graph, f, false);
    }
}

void cv_graph_measure_totals(cv_graph *graph, bool given)
{
    cv_graph_sum_cycles(graph);
    for (uint32_t i = 0; !given && i < graph->function_count; i++) {
        cv_node *node = &graph->nodes[graph->order[i]];
        node->total = cv_own_and_called(graph, graph->order[i], true);
        double most = node->cycle == CV_NONE ? INFINITY : graph->cycles[node->cycle].total;
        node->estimated = node->total > most * (1 + 1e-12);
        node->total = MIN(node->total, most);
        node->uncertain = node->estimated && node->total - node->self > CV_FAR_OFF * most;
    }
    /* Each level of a recursion counts the levels below it again. */
    for (cv_id a = 0; a < graph->edge_count; a++)
        if (graph->edges[a].caller == graph->edges[a].callee)
            graph->edges[a].total = NAN;
}

void cv_graph_cap_totals(cv_graph *graph)
{
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_node *node = &graph->nodes[graph->order[i]];
        node->estimated |= node->total > graph->total * (1 + 1e-6);
        /* A sum of nodes may round above the whole. */
        if (node->self < graph->total * (1 + 1e-9))
            node->self = MIN(node->self, graph->total);
        double total = MAX(node->self, MIN(node->total, graph->total));
        graph->capped |= total != node->total && graph->metric->totals == CV_TOTALS_GIVEN;
        node->total = total;
        if (node->cycle != CV_NONE) {
            cv_cycle *cycle = &graph->cycles[node->cycle];
            cycle->total = MAX(node->total, MIN(cycle->total, graph->total));
        }
    }
    for (cv_id a = 0; a < graph->edge_count; a++) {
        cv_edge *edge = &graph->edges[a];
        double most = MIN(graph->nodes[edge->caller].total, graph->nodes[edge->callee].total);
        graph->capped |= edge->total > most;
        edge->total = edge->total > most ? most : edge->total;
    }
}
