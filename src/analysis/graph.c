/* The graph as a data structure. */
#include "analysis/graph.h"

#include <stdlib.h>

cv_graph *cv_graph_create_empty(cv_profile *profile, const cv_metric *metric, cv_grain grain)
{
    cv_graph *graph = g_new0(cv_graph, 1);
    graph->profile = profile;
    graph->metric = metric;
    graph->grain = grain;
    graph->map = cv_node_map_create(profile, grain);
    graph->functions = graph->map->functions;
    graph->samples = NAN;
    graph->node_count = graph->map->count;
    graph->nodes = g_new(cv_node, graph->node_count);
    for (cv_id f = 0; f < graph->node_count; f++)
        graph->nodes[f] = (cv_node){.calls = CV_UNKNOWN, .cycle = CV_NONE};
    graph->warnings = cv_warnings_create();
    return graph;
}

cv_graph *cv_graph_copy_without_lines(const cv_graph *graph)
{
    cv_graph *copy = g_memdup2(graph, sizeof *graph);
    size_t lookup_size = (graph->node_count + 1) * sizeof(uint32_t);
    copy->nodes = g_memdup2(graph->nodes, graph->node_count * sizeof(cv_node));
    copy->edges = g_memdup2(graph->edges, graph->edge_count * sizeof(cv_edge));
    copy->tree = g_memdup2(graph->tree, graph->frame_count * sizeof(cv_frame));
    copy->cycles = g_memdup2(graph->cycles, graph->cycle_count * sizeof(cv_cycle));
    copy->threads = g_memdup2(graph->threads, graph->thread_count * sizeof(cv_thread_share));
    copy->first_out = g_memdup2(graph->first_out, lookup_size);
    copy->first_in = g_memdup2(graph->first_in, lookup_size);
    copy->in_edges = g_memdup2(graph->in_edges, graph->edge_count * sizeof(cv_id));
    copy->order = g_memdup2(graph->order, graph->function_count * sizeof(cv_id));
    copy->warnings = g_array_ref(graph->warnings);
    copy->map = g_rc_box_acquire(graph->map);
    copy->has_lines = false;
    copy->tree_by_line = (cv_call_tree){0};
    copy->sites = NULL;
    copy->site_count = 0;
    return copy;
}

cv_graph *cv_graph_copy(const cv_graph *graph)
{
    cv_graph *copy = cv_graph_copy_without_lines(graph);
    cv_call_tree tree = graph->tree_by_line;
    copy->has_lines = graph->has_lines;
    copy->tree_by_line =
        (cv_call_tree){g_memdup2(tree.frames, tree.count * sizeof(cv_frame)), tree.count};
    copy->sites = g_memdup2(graph->sites, graph->site_count * sizeof(cv_site));
    copy->site_count = graph->site_count;
    return copy;
}

void cv_graph_destroy(cv_graph *graph)
{
    if (!graph)
        return;
    cv_node_map_release(graph->map);
    g_free(graph->tree_by_line.frames);
    g_free(graph->sites);
    g_free(graph->nodes);
    g_free(graph->edges);
    g_free(graph->tree);
    g_free(graph->cycles);
    g_free(graph->threads);
    g_free(graph->first_out);
    g_free(graph->first_in);
    g_free(graph->in_edges);
    g_free(graph->order);
    g_array_unref(graph->warnings);
    g_free(graph);
}

static inline cv_id search_edges(cv_edge_set *set, cv_id caller, cv_id callee,
                                 cv_index_search *search)
{
    *search = cv_index_start(&set->index, cv_hash_numbers(caller, callee));
    for (cv_id id; (id = cv_index_next(&set->index, search)) != CV_NONE;)
        if (set->edges[id].caller == caller && set->edges[id].callee == callee)
            return id;
    return CV_NONE;
}

cv_id cv_edge_set_find(cv_edge_set *set, cv_id caller, cv_id callee)
{
    return search_edges(set, caller, callee, &(cv_index_search){0});
}

cv_id cv_edge_set_add(cv_edge_set *set, cv_id caller, cv_id callee)
{
    cv_index_search search;
    cv_id id = search_edges(set, caller, callee, &search);
    if (id != CV_NONE)
        return id;
    set->edges = cv_array_reserve(set->edges, &set->capacity, set->count + 1, sizeof(cv_edge));
    set->edges[set->count] = (cv_edge){.caller = caller, .callee = callee, .count = CV_UNKNOWN};
    cv_index_insert(&set->index, &search, set->count);
    return set->count++;
}

cv_id cv_edge_set_join(cv_edge_set *set, const cv_edge *like)
{
    uint32_t known = set->count;
    cv_id id = cv_edge_set_add(set, like->caller, like->callee);
    cv_edge *edge = &set->edges[id];
    if (id == known) {
        *edge = *like;
        return id;
    }
    edge->count = cv_count_add(edge->count, like->count);
    edge->total = isnan(like->total) ? edge->total : cv_edge_cost(edge) + like->total;
    edge->indirect |= like->indirect;
    edge->inlined &= like->inlined;
    return id;
}

void cv_edge_set_finish(cv_edge_set *set)
{
    g_free(set->edges);
    cv_index_finish(&set->index);
}

cv_edge_set cv_edge_set_sized_for(const cv_graph *graph)
{
    cv_edge_set set = {0};
    set.edges = cv_array_reserve(NULL, &set.capacity, graph->edge_count, sizeof(cv_edge));
    cv_index_reserve(&set.index, graph->edge_count);
    return set;
}

cv_edge_set cv_edge_set_copy_of(const cv_graph *graph)
{
    cv_edge_set set = cv_edge_set_sized_for(graph);
    for (cv_id a = 0; a < graph->edge_count; a++)
        cv_edge_set_join(&set, &graph->edges[a]);
    return set;
}

void cv_graph_take_edges(cv_graph *graph, cv_edge_set *set)
{
    g_free(graph->edges);
    graph->edges = g_steal_pointer(&set->edges);
    graph->edge_count = set->count;
    cv_index_finish(&set->index);
    cv_graph_link(graph);
}

void cv_graph_relink(cv_graph *graph, cv_edge_set *set)
{
    bool was_trimmed = graph->trimmed;
    graph->trimmed = false;
    cv_graph_take_edges(graph, set);
    graph->trimmed = was_trimmed;
    cv_graph_sum_cycles(graph);
    if (!graph->estimated)
        cv_graph_order_cycles_by_cost(graph);
}

static void prefix_sums(uint32_t *starts, uint32_t count)
{
    for (uint32_t i = 1; i < count + 2; i++)
        starts[i] += starts[i - 1];
}

static bool has_both_ends(const cv_graph *graph, const cv_edge *edge)
{
    return graph->nodes[edge->caller].present && graph->nodes[edge->callee].present;
}

void cv_graph_link(cv_graph *graph)
{
    uint32_t *first_out = g_new0(uint32_t, graph->node_count + 2);
    uint32_t *first_in = g_new0(uint32_t, graph->node_count + 2);
    uint32_t count = 0;
    for (const cv_edge *edge = graph->edges; count < graph->edge_count; edge++, count++)
        if (has_both_ends(graph, edge)) {
            first_out[edge->caller + 2]++;
            first_in[edge->callee + 2]++;
        }
    prefix_sums(first_out, graph->node_count);
    prefix_sums(first_in, graph->node_count);

    count = first_out[graph->node_count + 1];
    cv_edge *sorted = g_new(cv_edge, count + 1);
    cv_id *in_edges = g_new(cv_id, count + 1);
    for (cv_id a = 0; a < graph->edge_count; a++) {
        const cv_edge *edge = &graph->edges[a];
        if (!has_both_ends(graph, edge))
            continue;
        cv_id place = first_out[edge->caller + 1]++;
        sorted[place] = *edge;
        in_edges[first_in[edge->callee + 1]++] = place;
        if (edge->caller == edge->callee && cv_edge_was_taken(edge))
            graph->nodes[edge->caller].calls_itself = true;
    }
    g_free(graph->edges);
    g_free(graph->first_out);
    g_free(graph->first_in);
    g_free(graph->in_edges);
    graph->edges = sorted;
    graph->edge_count = count;
    graph->first_out = first_out;
    graph->first_in = first_in;
    graph->in_edges = in_edges;
    cv_graph_find_cycles(graph);
}

static int compare_by_heat(const void *left, const void *right, void *data)
{
    const cv_graph *graph = data;
    cv_id first = *(const cv_id *)left, second = *(const cv_id *)right;
    const cv_node *a = &graph->nodes[first], *b = &graph->nodes[second];
    if (a->self != b->self)
        return a->self > b->self ? -1 : 1;
    if (a->total != b->total)
        return a->total > b->total ? -1 : 1;
    if (a->calls != b->calls)
        return a->calls + 1 > b->calls + 1 ? -1 : 1; /* CV_UNKNOWN wraps round to come last */
    return cv_function_compare(cv_graph_function(graph, first), cv_graph_function(graph, second));
}

cv_id *cv_graph_rank(const cv_graph *graph)
{
    cv_id *ranked = g_memdup2(graph->order, graph->function_count * sizeof(cv_id));
    if (ranked)
        qsort_r(ranked, graph->function_count, sizeof *ranked, compare_by_heat, (void *)graph);
    return ranked;
}

bool cv_graph_has_calls(const cv_graph *graph)
{
    for (cv_id a = 0; a < graph->edge_count; a++)
        if (!graph->edges[a].inlined)
            return true;
    return false;
}
