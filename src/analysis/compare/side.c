#include "analysis/compare/side.h"

/* A call from one copy of a function to another is no recursion. */
static bool joins_copies(const cv_edge *edge, const cv_id *map)
{
    return edge->caller != edge->callee && map[edge->caller] == map[edge->callee];
}

static bool is_mapped(const cv_edge *edge, const cv_id *map)
{
    return map[edge->caller] != CV_NONE && map[edge->callee] != CV_NONE;
}

void cv_layout_add_edges(cv_layout *layout, const cv_graph *graph, const cv_id *map)
{
    for (cv_id a = 0; a < graph->edge_count; a++) {
        const cv_edge *edge = &graph->edges[a];
        if (is_mapped(edge, map) && !joins_copies(edge, map))
            cv_edge_set_add(&layout->edges, map[edge->caller], map[edge->callee]);
    }
}

static size_t slot_count(const cv_layout *layout)
{
    return cv_edge_slot(layout, layout->edges.count);
}

static void add_node(cv_node *sum, const cv_node *node)
{
    sum->self += node->self;
    sum->total += node->total;
    sum->samples += node->samples;
    sum->outermost += node->outermost;
    sum->calls = cv_count_add(sum->calls, node->calls);
    sum->present = true;
    sum->estimated |= node->estimated;
    sum->uncertain |= node->uncertain;
    sum->calls_itself |= node->calls_itself;
    sum->entry |= node->entry;
    sum->pinned |= node->pinned;
    sum->chosen |= node->chosen;
    sum->library |= node->library;
    sum->start_up |= node->start_up;
}

static void add_edges(cv_side_costs *measured, const cv_graph *graph, const cv_id *map,
                      cv_layout *layout)
{
    for (cv_id a = 0; a < graph->edge_count; a++) {
        const cv_edge *edge = &graph->edges[a];
        if (!is_mapped(edge, map))
            continue;
        if (joins_copies(edge, map)) {
            cv_node *node = &measured->nodes[map[edge->caller]];
            node->total -= cv_edge_cost(edge);
            if (node->calls != CV_UNKNOWN && edge->count != CV_UNKNOWN)
                node->calls -= MIN(node->calls, edge->count);
            continue;
        }
        cv_id id = cv_edge_set_find(&layout->edges, map[edge->caller], map[edge->callee]);
        cv_edge *sum = &measured->edges[id];
        sum->total = sum->caller == CV_NONE || isnan(sum->total) ? edge->total
                                                                 : sum->total + cv_edge_cost(edge);
        sum->inlined = edge->inlined && (sum->inlined || sum->caller == CV_NONE);
        sum->caller = map[edge->caller];
        sum->count = cv_count_add(sum->count, edge->count);
        sum->indirect |= edge->indirect;
    }
}

/* Copies of a function may stand in the same stack, which must count once. */
static void correct_merged_totals(cv_side_costs *measured, const cv_graph *graph, const cv_id *map,
                                  const cv_layout *layout)
{
    g_autofree double *most = g_new0(double, layout->function_count + 1);
    if (cv_graph_has_stacks(graph)) {
        g_autofree cv_id *keys = g_new(cv_id, graph->frame_count + 1);
        for (cv_id b = 0; b < graph->frame_count; b++)
            keys[b] = map[graph->tree[b].function];
        cv_tree_sum_once(cv_graph_tree(graph), keys, layout->function_count, most);
        for (cv_id f = 0; f < layout->function_count; f++)
            measured->nodes[f].total = most[f];
    }
    for (cv_id f = 0; f < graph->node_count; f++)
        if (map[f] != CV_NONE) {
            cv_node *sum = &measured->nodes[map[f]];
            sum->total = MIN(graph->total, MAX(sum->total, MAX(sum->self, graph->nodes[f].total)));
        }
}

static cv_side_costs measure_graph(const cv_graph *graph, const cv_id *map, cv_layout *layout)
{
    cv_side_costs measured = {.nodes = g_new0(cv_node, layout->function_count + 1),
                              .edges = g_new0(cv_edge, layout->edges.count + 1),
                              .costs = g_new0(double, slot_count(layout))};
    for (cv_id f = 0; f < layout->function_count; f++)
        measured.nodes[f] = (cv_node){.calls = CV_UNKNOWN, .cycle = CV_NONE};
    for (cv_id a = 0; a < layout->edges.count; a++)
        measured.edges[a] = (cv_edge){.caller = CV_NONE, .callee = CV_NONE, .count = CV_UNKNOWN};
    bool any_merged = false;
    for (cv_id f = 0; f < graph->node_count; f++)
        if (map[f] != CV_NONE) {
            any_merged |= measured.nodes[map[f]].present;
            add_node(&measured.nodes[map[f]], &graph->nodes[f]);
        }
    add_edges(&measured, graph, map, layout);
    if (any_merged)
        correct_merged_totals(&measured, graph, map, layout);

    measured.costs[CV_WHOLE_SLOT] = graph->total;
    for (cv_id f = 0; f < layout->function_count; f++) {
        measured.costs[cv_self_slot(f)] = measured.nodes[f].self;
        measured.costs[cv_total_slot(f)] = measured.nodes[f].total;
    }
    for (cv_id a = 0; a < layout->edges.count; a++) {
        const cv_edge *ends = &layout->edges.edges[a];
        double most = MIN(measured.nodes[ends->caller].total, measured.nodes[ends->callee].total);
        measured.costs[cv_edge_slot(layout, a)] =
            measured.edges[a].total > most ? most : measured.edges[a].total;
    }
    return measured;
}

static cv_index_search search_for(cv_index *index, const cv_function *function)
{
    uint64_t place = (uint64_t)cv_hash_text(cv_text_of(function->file)) << 32 |
                     cv_hash_text(cv_text_of(function->module));
    uint64_t name = (uint64_t)cv_hash_text(cv_text_of(function->name)) << 32 | function->ordinal;
    return cv_index_start(index, cv_hash_numbers(place, name));
}

static cv_index index_functions(const cv_graph *graph)
{
    cv_index index = {0};
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_index_search search = search_for(&index, cv_graph_function(graph, graph->order[i]));
        while (cv_index_next(&index, &search) != CV_NONE)
            continue;
        cv_index_insert(&index, &search, graph->order[i]);
    }
    return index;
}

/* A run's functions are those of the sum, under other ids. */
static cv_id *map_run(const cv_graph *run, const cv_graph *sum, cv_index *index, const cv_id *map)
{
    cv_id *run_map = g_new(cv_id, run->node_count + 1);
    for (cv_id f = 0; f < run->node_count; f++) {
        run_map[f] = CV_NONE;
        if (!run->nodes[f].present)
            continue;
        const cv_function *function = cv_graph_function(run, f);
        cv_index_search search = search_for(index, function);
        for (cv_id id; run_map[f] == CV_NONE && (id = cv_index_next(index, &search)) != CV_NONE;)
            if (cv_function_compare(function, cv_graph_function(sum, id)) == 0)
                run_map[f] = map[id];
    }
    return run_map;
}

static double share_of(const cv_side_costs *measured, size_t slot)
{
    return measured->costs[CV_WHOLE_SLOT] > 0
               ? measured->costs[slot] / measured->costs[CV_WHOLE_SLOT]
               : 0;
}

/* Sums of squared deviations from the mean, by slot. */
typedef struct {
    cv_side_costs *mean;
    cv_layout *layout;
    uint32_t *runs;   /* how many have been added */
    cv_id *local_ids; /* by joined function; CV_NONE between runs */
} spread;

static void add_deviation(spread *s, size_t slot, double cost, double whole, double times)
{
    double off[2] = {cost - s->mean->costs[slot],
                     (whole > 0 ? cost / whole : 0) - share_of(s->mean, slot)};
    for (int i = 0; i < 2; i++)
        s->mean->variances[i][slot] += isnan(off[i]) ? 0 : times * off[i] * off[i];
}

static void add_cost_of_run(spread *s, size_t slot, const cv_side_costs *run, size_t own_slot)
{
    add_deviation(s, slot, run->costs[own_slot], run->costs[CV_WHOLE_SLOT], 1);
    s->runs[slot]++;
}

/* A run is laid out by itself, so that the time follows its own size and not that of all the runs
 * together. `map` is changed to suit. */
static void add_run(spread *s, const cv_graph *graph, cv_id *map)
{
    cv_layout own = {0};
    g_autofree cv_id *joined = cv_ids_create(graph->node_count);
    for (cv_id f = 0; f < graph->node_count; f++) {
        if (map[f] == CV_NONE)
            continue;
        if (s->local_ids[map[f]] == CV_NONE)
            joined[s->local_ids[map[f]] = own.function_count++] = map[f];
        map[f] = s->local_ids[map[f]];
    }
    cv_layout_add_edges(&own, graph, map);
    cv_side_costs run = measure_graph(graph, map, &own);
    add_cost_of_run(s, CV_WHOLE_SLOT, &run, CV_WHOLE_SLOT);
    for (cv_id f = 0; f < own.function_count; f++) {
        add_cost_of_run(s, cv_self_slot(joined[f]), &run, cv_self_slot(f));
        add_cost_of_run(s, cv_total_slot(joined[f]), &run, cv_total_slot(f));
        s->local_ids[joined[f]] = CV_NONE;
    }
    for (cv_id a = 0; a < own.edges.count; a++) {
        const cv_edge *ends = &own.edges.edges[a];
        /* Filters may leave a run an edge that the sum of the runs lacks. */
        cv_id id = cv_edge_set_find(&s->layout->edges, joined[ends->caller], joined[ends->callee]);
        if (id != CV_NONE)
            add_cost_of_run(s, cv_edge_slot(s->layout, id), &run, cv_edge_slot(&own, a));
    }
    cv_side_costs_finish(&run);
    cv_edge_set_finish(&own.edges);
}

static void measure_spread(cv_side_costs *mean, const cv_side *side, const cv_id *map,
                           cv_layout *layout)
{
    size_t count = slot_count(layout);
    mean->variances[0] = g_new0(double, count);
    mean->variances[1] = g_new0(double, count);
    g_autofree uint32_t *runs = g_new0(uint32_t, count);
    g_autofree cv_id *local_ids = cv_ids_create(layout->function_count);
    spread s = {mean, layout, runs, local_ids};
    cv_index index = index_functions(side->graph);
    for (size_t r = 0; r < side->run_count; r++) {
        g_autofree cv_id *run_map = map_run(side->runs[r], side->graph, &index, map);
        add_run(&s, side->runs[r], run_map);
    }
    cv_index_finish(&index);
    for (size_t slot = 0; slot < count; slot++) {
        /* It cost nothing in the runs that lack it. */
        add_deviation(&s, slot, 0, 0, (double)(side->run_count - runs[slot]));
        for (int i = 0; i < 2; i++)
            mean->variances[i][slot] /= (double)(side->run_count - 1);
    }
}

static void divide_among_runs(cv_side_costs *measured, const cv_layout *layout)
{
    double runs = (double)measured->runs;
    for (size_t slot = 0; slot < slot_count(layout); slot++)
        measured->costs[slot] /= runs;
    for (cv_id f = 0; f < layout->function_count; f++) {
        cv_node *node = &measured->nodes[f];
        node->self /= runs;
        node->total /= runs;
        node->samples /= runs;
        node->outermost /= runs;
        node->calls = cv_count_mean(node->calls, measured->runs);
    }
    for (cv_id a = 0; a < layout->edges.count; a++) {
        measured->edges[a].total = measured->costs[cv_edge_slot(layout, a)];
        measured->edges[a].count = cv_count_mean(measured->edges[a].count, measured->runs);
    }
}

static double cost_of_a_sample(const cv_graph *graph)
{
    if (!graph->metric->sampled || graph->metric->period > 0)
        return graph->metric->sampled ? graph->metric->period : 0;
    double cost = 0, samples = 0;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cost += graph->nodes[graph->order[i]].self;
        samples += graph->nodes[graph->order[i]].samples;
    }
    return samples > 0 ? cost / samples : 0;
}

cv_side_costs cv_side_costs_of(const cv_side *side, const cv_id *map, cv_layout *layout)
{
    cv_side_costs measured = measure_graph(side->graph, map, layout);
    measured.runs = MAX(1, side->run_count);
    measured.grain = cost_of_a_sample(side->graph) / (double)measured.runs;
    divide_among_runs(&measured, layout);
    if (measured.runs > 1)
        measure_spread(&measured, side, map, layout);
    return measured;
}

void cv_side_costs_finish(cv_side_costs *measured)
{
    g_free(measured->nodes);
    g_free(measured->edges);
    g_free(measured->costs);
    g_free(measured->variances[0]);
    g_free(measured->variances[1]);
}

cv_measurement cv_side_costs_read(const cv_side_costs *measured, size_t slot, bool as_share)
{
    double whole = measured->costs[CV_WHOLE_SLOT];
    cv_measurement result = {measured->costs[slot], 0, measured->grain, measured->runs};
    if (measured->runs > 1)
        result.variance = measured->variances[as_share][slot];
    if (as_share) {
        result.mean = share_of(measured, slot);
        result.grain = whole > 0 ? measured->grain / whole : 0;
    }
    return result;
}
