/* Totals for inputs without stacks. */
#include "analysis/graph.h"

static bool is_inside_cycle(const cv_graph *graph, const cv_arc *arc)
{
    cv_id cycle = graph->vertices[arc->caller].cycle;
    return arc->caller == arc->callee ||
           (cycle != CV_NONE && cycle == graph->vertices[arc->callee].cycle);
}

static double own_and_called(const cv_graph *graph, cv_id f, bool inside_too)
{
    double sum = graph->vertices[f].self;
    for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++) {
        const cv_arc *arc = &graph->arcs[a];
        if (arc->callee != f && (inside_too || !is_inside_cycle(graph, arc)))
            sum += cv_arc_cost(arc);
    }
    return sum;
}

typedef struct {
    cv_graph *graph;
    double *weights; /* by arc */
    uint32_t *depths;
} estimate;

/* Calls that no arc accounts for take their share of the cost away with them. */
static double unattributed_calls(const cv_graph *graph, cv_id f)
{
    uint64_t calls = graph->vertices[f].calls;
    if (calls == CV_UNKNOWN)
        return graph->vertices[f].outermost;
    for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++) {
        uint64_t count = graph->arcs[graph->in_arcs[i]].count;
        calls -= count == CV_UNKNOWN ? 0 : MIN(count, calls);
    }
    return (double)calls;
}

/* Shares `cost` out among the arcs that enter a function, or a whole cycle, from outside. */
static void charge_outside_callers(estimate *e, const cv_id *members, uint32_t size, double cost)
{
    cv_graph *graph = e->graph;
    double weight = 0;
    for (uint32_t m = 0; m < size; m++) {
        cv_id f = members[m];
        weight += unattributed_calls(graph, f);
        for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++)
            if (!is_inside_cycle(graph, &graph->arcs[graph->in_arcs[i]]))
                weight += e->weights[graph->in_arcs[i]];
    }
    for (uint32_t m = 0; m < size; m++) {
        cv_id f = members[m];
        double charged = 0;
        for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++) {
            cv_arc *arc = &graph->arcs[graph->in_arcs[i]];
            if (is_inside_cycle(graph, arc))
                continue;
            arc->total = weight > 0 ? cost * (e->weights[graph->in_arcs[i]] / weight) : 0;
            charged += arc->total;
        }
        if (size > 1)
            graph->vertices[f].total = MAX(graph->vertices[f].total, charged);
    }
}

static bool goes_deeper(const estimate *e, const cv_arc *arc)
{
    return is_inside_cycle(e->graph, arc) && cv_arc_was_taken(arc) &&
           e->depths[arc->caller] < e->depths[arc->callee];
}

static void charge_shallower_members(estimate *e, cv_id f)
{
    cv_graph *graph = e->graph;
    double weight = 0;
    for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++)
        if (goes_deeper(e, &graph->arcs[graph->in_arcs[i]]))
            weight += e->weights[graph->in_arcs[i]];
    for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++) {
        cv_arc *arc = &graph->arcs[graph->in_arcs[i]];
        if (goes_deeper(e, arc) && weight > 0)
            arc->total = graph->vertices[f].total * (e->weights[graph->in_arcs[i]] / weight);
    }
}

static void estimate_component(estimate *e, const cv_id *members, uint32_t size)
{
    cv_graph *graph = e->graph;
    double cost = 0;
    for (uint32_t m = size; m-- > 0;) {
        cv_vertex *vertex = &graph->vertices[members[m]];
        vertex->total = own_and_called(graph, members[m], true);
        vertex->estimated = true;
        if (size == 1) {
            cost = vertex->total;
            break;
        }
        cost += own_and_called(graph, members[m], false);
        charge_shallower_members(e, members[m]);
        graph->cycles[vertex->cycle].total = cost;
    }
    charge_outside_callers(e, members, size, cost);
}

void cv_graph_estimate_totals(cv_graph *graph)
{
    g_autofree double *weights = g_new(double, graph->arc_count + 1);
    g_autofree uint32_t *depths = cv_graph_cycle_depths(graph);
    for (cv_id a = 0; a < graph->arc_count; a++) {
        cv_arc *arc = &graph->arcs[a];
        if (arc->count != CV_UNKNOWN)
            weights[a] = (double)arc->count;
        else
            weights[a] = arc->total > 0 ? arc->total : 1;
        arc->total = is_inside_cycle(graph, arc) ? NAN : 0;
    }
    estimate e = {graph, weights, depths};
    for (uint32_t end = graph->function_count; end > 0;) {
        cv_id cycle = graph->vertices[graph->order[end - 1]].cycle;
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
        if (graph->vertices[f].cycle != CV_NONE)
            graph->cycles[graph->vertices[f].cycle].total += own_and_called(graph, f, false);
    }
}

void cv_graph_measure_totals(cv_graph *graph, bool given)
{
    cv_graph_sum_cycles(graph);
    for (uint32_t i = 0; !given && i < graph->function_count; i++) {
        cv_vertex *vertex = &graph->vertices[graph->order[i]];
        vertex->total = own_and_called(graph, graph->order[i], true);
        double most = vertex->cycle == CV_NONE ? INFINITY : graph->cycles[vertex->cycle].total;
        vertex->estimated = vertex->total > most * (1 + 1e-12);
        vertex->total = MIN(vertex->total, most);
    }
    /* Each level of a recursion counts the levels below it again, unless stacks gave the cost. */
    for (cv_id a = 0; !graph->profile->marks.trimmed && a < graph->arc_count; a++)
        if (graph->arcs[a].caller == graph->arcs[a].callee)
            graph->arcs[a].total = NAN;
}

void cv_graph_cap_totals(cv_graph *graph)
{
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_vertex *vertex = &graph->vertices[graph->order[i]];
        vertex->estimated |= vertex->total > graph->total * (1 + 1e-6);
        vertex->total = MAX(vertex->self, MIN(vertex->total, graph->total));
        if (vertex->cycle != CV_NONE) {
            cv_cycle *cycle = &graph->cycles[vertex->cycle];
            cycle->total = MAX(vertex->total, MIN(cycle->total, graph->total));
        }
    }
    for (cv_id a = 0; a < graph->arc_count; a++) {
        cv_arc *arc = &graph->arcs[a];
        double most = MIN(graph->vertices[arc->caller].total, graph->vertices[arc->callee].total);
        if (arc->total > most)
            arc->total = most;
    }
}
