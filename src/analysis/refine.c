/* Lines and inlined functions, for inputs without stacks.
 *
 * Totals are first worked out for whole functions, whose calls are counted or timed. Each piece of
 * a function's total arises at one location, and so belongs to all that is inlined around it. */
#include "analysis/graph.h"

/* The own cost of a location, or one call from it. */
typedef struct {
    cv_id location, callee;
    cv_id edge; /* between the whole functions */
    uint64_t count;
    double self, samples, total;
    double most; /* where a recursive call has no total: the sum of its levels' measured costs */
} piece;

static bool is_split(const cv_graph *graph, cv_id location)
{
    return graph->map->is_split[graph->profile->locations[location].host];
}

static void list_own_costs(const cv_graph *graph, const bool *threads, GArray *pieces)
{
    for (cv_id i = 0; i < graph->profile->flat_count; i++) {
        const cv_flat_entry *entry = &graph->profile->flat[i];
        double self = cv_column_get(&graph->metric->flat_self, i);
        piece own = {entry->location,
                     CV_NONE,
                     CV_NONE,
                     CV_UNKNOWN,
                     self,
                     cv_column_get(&graph->metric->flat_samples, i),
                     self,
                     0};
        if (is_split(graph, entry->location) && cv_thread_is_chosen(threads, entry->thread))
            g_array_append_val(pieces, own);
    }
}

/* `calls` are the graph's edges from the functions that are split. */
static void list_calls(const cv_graph *graph, const bool *threads, cv_edge_set *calls,
                       GArray *pieces)
{
    bool is_counted = graph->metric->totals == CV_TOTALS_FROM_COUNTS;
    g_autofree double *weights = g_new0(double, calls->count + 1);
    unsigned first = pieces->len;
    for (cv_id e = 0; e < graph->profile->edge_count; e++) {
        const cv_profile_edge *edge = &graph->profile->edges[e];
        if (!is_split(graph, edge->caller) || !cv_thread_is_chosen(threads, edge->thread))
            continue;
        piece call = {.location = edge->caller,
                      .callee = cv_graph_entry_at(graph, edge->callee),
                      .count = edge->count};
        call.edge = cv_edge_set_find(calls, cv_graph_entry_at(graph, edge->caller), call.callee);
        call.total = !is_counted                 ? cv_column_get(&graph->metric->edge_total, e)
                     : edge->count == CV_UNKNOWN ? 1
                                                 : (double)edge->count;
        weights[call.edge] += call.total;
        g_array_append_val(pieces, call);
    }
    for (unsigned i = first; i < pieces->len; i++) {
        piece *call = &g_array_index(pieces, piece, i);
        double whole = calls->edges[call->edge].total, weight = weights[call->edge];
        call->most = isnan(whole) && !is_counted ? call->total : 0;
        if (whole != weight)
            call->total = weight > 0 ? whole * (call->total / weight) : whole * 0;
    }
}

static void add_sites(cv_graph *graph, const piece *p, const cv_step *steps, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const cv_location *location = &graph->profile->locations[steps[i].location];
        bool is_last = i + 1 == count;
        if (!location->line)
            continue;
        graph->sites = cv_array_grow(graph->sites, graph->site_count, sizeof(cv_site));
        graph->sites[graph->site_count++] = (cv_site){location->file,
                                                      location->line,
                                                      steps[i].function,
                                                      is_last ? p->callee : steps[i + 1].function,
                                                      is_last ? p->count : CV_UNKNOWN,
                                                      is_last ? p->self : 0,
                                                      p->total};
    }
}

typedef struct {
    cv_graph *graph;
    cv_edge_set edges;
    cv_id *last_piece; /* by node, so that a piece counts once in each */
    double whole;
} refining;

/* Each level counts the levels below it again, so this may be too much. */
static void add_recursion(const refining *r, cv_node *node, double cost, double function_total)
{
    cost = MIN(cost, MAX(function_total - node->total, 0));
    node->total += cost;
    node->estimated = true;
    node->uncertain |= cost > CV_FAR_OFF * r->whole;
}

static void place(refining *r, const piece *p, cv_id number, const cv_step *steps, size_t count)
{
    cv_node *nodes = r->graph->nodes;
    cv_id entry = cv_graph_entry_at(r->graph, p->location), innermost = steps[count - 1].function;
    r->last_piece[entry] = number;
    for (size_t i = 0; i < count; i++) {
        cv_id f = steps[i].function;
        if (r->last_piece[f] != number && !isnan(p->total))
            nodes[f].total += p->total;
        if (r->last_piece[f] != number && p->most > 0)
            add_recursion(r, &nodes[f], p->most, nodes[entry].total);
        r->last_piece[f] = number;
        nodes[f].present = true;
        nodes[f].estimated |= nodes[entry].estimated;
        nodes[f].uncertain |= nodes[entry].uncertain && p->callee != CV_NONE;
        if (i > 0 && steps[i - 1].function != f)
            cv_edge_set_join(&r->edges, &(cv_edge){steps[i - 1].function, f, CV_UNKNOWN, p->total,
                                                   .inlined = steps[i].inlined});
    }
    nodes[innermost].self += p->self;
    nodes[innermost].samples += p->samples;
    if (p->callee != CV_NONE)
        cv_edge_set_join(&r->edges, &(cv_edge){.caller = innermost,
                                               .callee = p->callee,
                                               .count = p->count,
                                               .total = p->total});
}

/* Takes from each function that is split what its pieces will give back. */
static void empty_split_functions(refining *r, const bool *splits)
{
    cv_graph *graph = r->graph;
    for (cv_id f = 0; f < graph->node_count; f++)
        if (splits[f]) {
            cv_node *node = &graph->nodes[f];
            node->self = node->samples = 0;
            node->present &= graph->first_in[f] < graph->first_in[f + 1];
            node->calls_itself = false;
        }
    for (cv_id a = 0; a < graph->edge_count; a++)
        if (!splits[graph->edges[a].caller])
            cv_edge_set_join(&r->edges, &graph->edges[a]);
}

static bool has_finer_nodes(const cv_graph *graph)
{
    for (cv_id l = 0; graph->grain.inlined && l < graph->profile->location_count; l++)
        if (graph->profile->locations[l].depth > 1)
            return true;
    return graph->node_count > graph->profile->function_count + CV_SPARE_NODES;
}

void cv_graph_refine(cv_graph *graph, const bool *threads)
{
    const cv_profile *profile = graph->profile;
    g_autofree bool *splits = g_new0(bool, graph->node_count);
    bool any = false;
    for (cv_id f = 0; f < profile->function_count; f++)
        if (graph->map->is_split[f])
            any = splits[cv_graph_entry_at(graph, profile->functions[f].location)] = true;
    if (!any || !graph->function_count)
        return;
    g_auto(cv_edge_set) calls = {0};
    for (cv_id a = 0; a < graph->edge_count; a++)
        if (splits[graph->edges[a].caller])
            cv_edge_set_join(&calls, &graph->edges[a]);
    g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(piece));
    list_own_costs(graph, threads, pieces);
    list_calls(graph, threads, &calls, pieces);

    bool is_finer = has_finer_nodes(graph);
    g_autofree cv_id *last_piece = cv_ids_create(is_finer ? graph->node_count : 0);
    refining r = {graph, {0}, last_piece, 0};
    for (cv_id f = 0; is_finer && f < graph->node_count; f++)
        r.whole += graph->nodes[f].self;
    if (is_finer)
        empty_split_functions(&r, splits);
    cv_step steps[CV_MOST_STEPS];
    for (cv_id i = 0; i < pieces->len; i++) {
        const piece *p = &g_array_index(pieces, piece, i);
        size_t count = cv_graph_flat_steps(graph, p->location, steps);
        add_sites(graph, p, steps, count);
        if (is_finer)
            place(&r, p, i, steps, count);
    }
    if (!is_finer)
        return;
    graph->refined = true;
    cv_graph_take_edges(graph, &r.edges);
    cv_graph_sum_cycles(graph);
    if (!graph->estimated)
        cv_graph_order_cycles_by_cost(graph);
}
