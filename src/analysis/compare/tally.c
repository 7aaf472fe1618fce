#include "analysis/compare/tally.h"

/* A call from one copy of a function to another is no recursion. */
static bool joins_copies(const cv_arc *arc, const cv_id *map)
{
    return arc->caller != arc->callee && map[arc->caller] == map[arc->callee];
}

static bool is_mapped(const cv_arc *arc, const cv_id *map)
{
    return map[arc->caller] != CV_NONE && map[arc->callee] != CV_NONE;
}

void cv_layout_add_arcs(cv_layout *layout, const cv_graph *graph, const cv_id *map)
{
    for (cv_id a = 0; a < graph->arc_count; a++) {
        const cv_arc *arc = &graph->arcs[a];
        if (is_mapped(arc, map) && !joins_copies(arc, map))
            cv_arc_set_add(&layout->arcs, map[arc->caller], map[arc->callee]);
    }
}

static size_t slot_count(const cv_layout *layout)
{
    return cv_arc_slot(layout, layout->arcs.count);
}

static void add_vertex(cv_vertex *sum, const cv_vertex *vertex)
{
    sum->self += vertex->self;
    sum->total += vertex->total;
    sum->samples += vertex->samples;
    sum->outermost += vertex->outermost;
    sum->calls = cv_count_add(sum->calls, vertex->calls);
    sum->present = true;
    sum->estimated |= vertex->estimated;
    sum->calls_itself |= vertex->calls_itself;
    sum->entry |= vertex->entry;
    sum->pinned |= vertex->pinned;
}

/* Filters may leave a run an arc that the sum of the runs lacks. */
static cv_id find_arc(cv_layout *layout, cv_id caller, cv_id callee)
{
    cv_arc_set *set = &layout->arcs;
    cv_index_search search = cv_index_start(&set->index, cv_hash_numbers(caller, callee));
    cv_id id = cv_index_next(&set->index, &search);
    while (id != CV_NONE && (set->arcs[id].caller != caller || set->arcs[id].callee != callee))
        id = cv_index_next(&set->index, &search);
    return id;
}

static void add_arcs(cv_tally *tally, const cv_graph *graph, const cv_id *map, cv_layout *layout)
{
    for (cv_id a = 0; a < graph->arc_count; a++) {
        const cv_arc *arc = &graph->arcs[a];
        if (!is_mapped(arc, map))
            continue;
        if (joins_copies(arc, map)) {
            cv_vertex *vertex = &tally->vertices[map[arc->caller]];
            vertex->total -= cv_arc_cost(arc);
            if (vertex->calls != CV_UNKNOWN && arc->count != CV_UNKNOWN)
                vertex->calls -= MIN(vertex->calls, arc->count);
            continue;
        }
        cv_id id = find_arc(layout, map[arc->caller], map[arc->callee]);
        if (id == CV_NONE)
            continue;
        cv_arc *sum = &tally->arcs[id];
        sum->total = sum->caller == CV_NONE || isnan(sum->total) ? arc->total
                                                                 : sum->total + cv_arc_cost(arc);
        sum->caller = map[arc->caller];
        sum->count = cv_count_add(sum->count, arc->count);
        sum->indirect |= arc->indirect;
    }
}

/* Copies of a function may stand in the same stack, which must count once. */
static void correct_merged_totals(cv_tally *tally, const cv_graph *graph, const cv_id *map,
                                  const cv_layout *layout)
{
    g_autofree double *most = g_new0(double, layout->function_count + 1);
    if (graph->tree && !graph->trimmed) {
        g_autofree cv_id *keys = g_new(cv_id, graph->branch_count + 1);
        for (cv_id b = 0; b < graph->branch_count; b++)
            keys[b] = map[graph->tree[b].function];
        cv_tree_sum_once(graph, keys, layout->function_count, most);
        for (cv_id f = 0; f < layout->function_count; f++)
            tally->vertices[f].total = most[f];
    }
    for (cv_id f = 0; f < graph->vertex_count; f++)
        if (map[f] != CV_NONE) {
            cv_vertex *sum = &tally->vertices[map[f]];
            sum->total =
                MIN(graph->total, MAX(sum->total, MAX(sum->self, graph->vertices[f].total)));
        }
}

static cv_tally tally_graph(const cv_graph *graph, const cv_id *map, cv_layout *layout)
{
    cv_tally tally = {.vertices = g_new0(cv_vertex, layout->function_count + 1),
                      .arcs = g_new0(cv_arc, layout->arcs.count + 1),
                      .costs = g_new0(double, slot_count(layout))};
    for (cv_id f = 0; f < layout->function_count; f++)
        tally.vertices[f] = (cv_vertex){.calls = CV_UNKNOWN, .cycle = CV_NONE};
    for (cv_id a = 0; a < layout->arcs.count; a++)
        tally.arcs[a] = (cv_arc){CV_NONE, CV_NONE, CV_UNKNOWN, 0, false};
    bool any_merged = false;
    for (cv_id f = 0; f < graph->vertex_count; f++)
        if (map[f] != CV_NONE) {
            any_merged |= tally.vertices[map[f]].present;
            add_vertex(&tally.vertices[map[f]], &graph->vertices[f]);
        }
    add_arcs(&tally, graph, map, layout);
    if (any_merged)
        correct_merged_totals(&tally, graph, map, layout);

    tally.costs[CV_WHOLE_SLOT] = graph->total;
    for (cv_id f = 0; f < layout->function_count; f++) {
        tally.costs[cv_self_slot(f)] = tally.vertices[f].self;
        tally.costs[cv_total_slot(f)] = tally.vertices[f].total;
    }
    for (cv_id a = 0; a < layout->arcs.count; a++) {
        const cv_arc *ends = &layout->arcs.arcs[a];
        double most = MIN(tally.vertices[ends->caller].total, tally.vertices[ends->callee].total);
        tally.costs[cv_arc_slot(layout, a)] =
            tally.arcs[a].total > most ? most : tally.arcs[a].total;
    }
    return tally;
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
    cv_id *run_map = g_new(cv_id, run->vertex_count + 1);
    for (cv_id f = 0; f < run->vertex_count; f++) {
        run_map[f] = CV_NONE;
        if (!run->vertices[f].present)
            continue;
        const cv_function *function = cv_profile_locate(run->profile, f);
        cv_index_search search = search_for(index, function);
        for (cv_id id; run_map[f] == CV_NONE && (id = cv_index_next(index, &search)) != CV_NONE;)
            if (cv_function_compare(function, cv_graph_function(sum, id)) == 0)
                run_map[f] = map[id];
    }
    return run_map;
}

static double share_of(const cv_tally *tally, size_t slot)
{
    return tally->costs[CV_WHOLE_SLOT] > 0 ? tally->costs[slot] / tally->costs[CV_WHOLE_SLOT] : 0;
}

static void measure_spread(cv_tally *mean, const cv_side *side, const cv_id *map, cv_layout *layout)
{
    size_t count = slot_count(layout);
    mean->variances[0] = g_new0(double, count);
    mean->variances[1] = g_new0(double, count);
    cv_index index = index_functions(side->graph);
    for (size_t r = 0; r < side->run_count; r++) {
        g_autofree cv_id *run_map = map_run(side->runs[r], side->graph, &index, map);
        cv_tally run = tally_graph(side->runs[r], run_map, layout);
        for (size_t slot = 0; slot < count; slot++) {
            double off[2] = {run.costs[slot] - mean->costs[slot],
                             share_of(&run, slot) - share_of(mean, slot)};
            for (int i = 0; i < 2; i++)
                mean->variances[i][slot] +=
                    isnan(off[i]) ? 0 : off[i] * off[i] / (double)(side->run_count - 1);
        }
        cv_tally_finish(&run);
    }
    cv_index_finish(&index);
}

static uint64_t mean_count(uint64_t count, size_t runs)
{
    if (count == CV_UNKNOWN || count == 0)
        return count;
    return MAX(1, count / runs + (2 * (count % runs) >= runs));
}

static void divide_among_runs(cv_tally *tally, const cv_layout *layout)
{
    double runs = (double)tally->runs;
    for (size_t slot = 0; slot < slot_count(layout); slot++)
        tally->costs[slot] /= runs;
    for (cv_id f = 0; f < layout->function_count; f++) {
        cv_vertex *vertex = &tally->vertices[f];
        vertex->self /= runs;
        vertex->total /= runs;
        vertex->samples /= runs;
        vertex->outermost /= runs;
        vertex->calls = mean_count(vertex->calls, tally->runs);
    }
    for (cv_id a = 0; a < layout->arcs.count; a++) {
        tally->arcs[a].total = tally->costs[cv_arc_slot(layout, a)];
        tally->arcs[a].count = mean_count(tally->arcs[a].count, tally->runs);
    }
}

static double cost_of_a_sample(const cv_graph *graph)
{
    if (!graph->metric->sampled || graph->metric->period > 0)
        return graph->metric->sampled ? graph->metric->period : 0;
    double cost = 0, samples = 0;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cost += graph->vertices[graph->order[i]].self;
        samples += graph->vertices[graph->order[i]].samples;
    }
    return samples > 0 ? cost / samples : 0;
}

cv_tally cv_tally_of(const cv_side *side, const cv_id *map, cv_layout *layout)
{
    cv_tally tally = tally_graph(side->graph, map, layout);
    tally.runs = MAX(1, side->run_count);
    tally.grain = cost_of_a_sample(side->graph) / (double)tally.runs;
    divide_among_runs(&tally, layout);
    if (tally.runs > 1)
        measure_spread(&tally, side, map, layout);
    return tally;
}

void cv_tally_finish(cv_tally *tally)
{
    g_free(tally->vertices);
    g_free(tally->arcs);
    g_free(tally->costs);
    g_free(tally->variances[0]);
    g_free(tally->variances[1]);
}

cv_measurement cv_tally_read(const cv_tally *tally, size_t slot, bool as_share)
{
    double whole = tally->costs[CV_WHOLE_SLOT];
    cv_measurement result = {tally->costs[slot], 0, tally->grain, tally->runs};
    if (tally->runs > 1)
        result.variance = tally->variances[as_share][slot];
    if (as_share) {
        result.mean = share_of(tally, slot);
        result.grain = whole > 0 ? tally->grain / whole : 0;
    }
    return result;
}
