/* Totals for inputs without stacks. */
#include "analysis/graph.h"

static bool is_inside_cycle(const cv_graph *graph, const cv_edge *edge)
{
    cv_id cycle = graph->nodes[edge->caller].cycle;
    return edge->caller == edge->callee ||
           (cycle != CV_NONE && cycle == graph->nodes[edge->callee].cycle);
}

static double own_and_called(const cv_graph *graph, cv_id f, bool inside_too)
{
    double sum = graph->nodes[f].self;
    for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++) {
        const cv_edge *edge = &graph->edges[a];
        if (edge->callee != f && (inside_too || !is_inside_cycle(graph, edge)))
            sum += cv_edge_cost(edge);
    }
    return sum;
}

typedef struct {
    cv_graph *graph;
    double *weights; /* by edge */
    uint32_t *depths;
} estimate;

/* Calls that no edge accounts for take their share of the cost away with them. */
static double unattributed_calls(const cv_graph *graph, cv_id f)
{
    uint64_t calls = graph->nodes[f].calls;
    if (calls == CV_UNKNOWN)
        return graph->nodes[f].outermost;
    for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++) {
        uint64_t count = graph->edges[graph->in_edges[i]].count;
        calls -= count == CV_UNKNOWN ? 0 : MIN(count, calls);
    }
    return (double)calls;
}

/* Shares `cost` out among the edges that enter a function, or a whole cycle, from outside. */
static void charge_outside_callers(estimate *e, const cv_id *members, uint32_t size, double cost)
{
    cv_graph *graph = e->graph;
    double weight = 0;
    for (uint32_t m = 0; m < size; m++) {
        cv_id f = members[m];
        weight += unattributed_calls(graph, f);
        for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++)
            if (!is_inside_cycle(graph, &graph->edges[graph->in_edges[i]]))
                weight += e->weights[graph->in_edges[i]];
    }
    for (uint32_t m = 0; m < size; m++) {
        cv_id f = members[m];
        double charged = 0;
        for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++) {
            cv_edge *edge = &graph->edges[graph->in_edges[i]];
            if (is_inside_cycle(graph, edge))
                continue;
            edge->total = weight > 0 ? cost * (e->weights[graph->in_edges[i]] / weight) : 0;
            charged += edge->total;
        }
        if (size > 1)
            graph->nodes[f].total = MAX(graph->nodes[f].total, charged);
    }
}

static bool goes_deeper(const estimate *e, const cv_edge *edge)
{
    return is_inside_cycle(e->graph, edge) && cv_edge_was_taken(edge) &&
           e->depths[edge->caller] < e->depths[edge->callee];
}

static void charge_shallower_members(estimate *e, cv_id f)
{
    cv_graph *graph = e->graph;
    double weight = 0;
    for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++)
        if (goes_deeper(e, &graph->edges[graph->in_edges[i]]))
            weight += e->weights[graph->in_edges[i]];
    for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++) {
        cv_edge *edge = &graph->edges[graph->in_edges[i]];
        if (goes_deeper(e, edge) && weight > 0)
            edge->total = graph->nodes[f].total * (e->weights[graph->in_edges[i]] / weight);
    }
}

static void estimate_component(estimate *e, const cv_id *members, uint32_t size)
{
    cv_graph *graph = e->graph;
    double cost = 0;
    for (uint32_t m = size; m-- > 0;) {
        cv_node *node = &graph->nodes[members[m]];
        node->total = own_and_called(graph, members[m], true);
        node->estimated = true;
        if (size == 1) {
            cost = node->total;
            break;
        }
        cost += own_and_called(graph, members[m], false);
        charge_shallower_members(e, members[m]);
        graph->cycles[node->cycle].total = cost;
    }
    charge_outside_callers(e, members, size, cost);
}

void cv_graph_estimate_totals(cv_graph *graph)
{
    g_autofree double *weights = g_new(double, graph->edge_count + 1);
    g_autofree uint32_t *depths = cv_graph_cycle_depths(graph);
    for (cv_id a = 0; a < graph->edge_count; a++) {
        cv_edge *edge = &graph->edges[a];
        if (edge->count != CV_UNKNOWN)
            weights[a] = (double)edge->count;
        else
            weights[a] = edge->total > 0 ? edge->total : 1;
        edge->total = is_inside_cycle(graph, edge) ? NAN : 0;
    }
    estimate e = {graph, weights, depths};
    for (uint32_t end = graph->function_count; end > 0;) {
        cv_id cycle = graph->nodes[graph->order[end - 1]].cycle;
        uint32_t size = cycle == CV_NONE ? 1 : graph->cycles[cycle].size;
        end -= size;
        estimate_component(&e, graph->order + end, size);
    }
    graph->estimated = true;
}

void cv_graph_sum_cycles(cv_graph *graph)
{
    for (cv_id c = 0; c < graph->cycle_count; c++)
        graph->cycles[c].total = 0;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        if (graph->nodes[f].cycle != CV_NONE)
            graph->cycles[graph->nodes[f].cycle].total += own_and_called(graph, f, false);
    }
}

void cv_graph_measure_totals(cv_graph *graph, bool given)
{
    cv_graph_sum_cycles(graph);
    for (uint32_t i = 0; !given && i < graph->function_count; i++) {
        cv_node *node = &graph->nodes[graph->order[i]];
        node->total = own_and_called(graph, graph->order[i], true);
        double most = node->cycle == CV_NONE ? INFINITY : graph->cycles[node->cycle].total;
        node->estimated = node->total > most * (1 + 1e-12);
        node->total = MIN(node->total, most);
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
