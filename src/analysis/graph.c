/* The graph as a data structure. */
#include "analysis/graph.h"

#include <stdlib.h>

cv_graph *cv_graph_create_empty(cv_profile *profile, const cv_metric *metric)
{
    cv_graph *graph = g_new0(cv_graph, 1);
    graph->profile = profile;
    graph->metric = metric;
    graph->samples = NAN;
    graph->vertex_count = profile->function_count;
    graph->vertices = g_new(cv_vertex, graph->vertex_count);
    for (cv_id f = 0; f < graph->vertex_count; f++)
        graph->vertices[f] = (cv_vertex){.calls = CV_UNKNOWN, .cycle = CV_NONE};
    graph->warnings = cv_warnings_create();
    return graph;
}

cv_graph *cv_graph_copy(const cv_graph *graph)
{
    cv_graph *copy = g_memdup2(graph, sizeof *graph);
    size_t lookup_size = (graph->vertex_count + 1) * sizeof(uint32_t);
    copy->vertices = g_memdup2(graph->vertices, graph->vertex_count * sizeof(cv_vertex));
    copy->arcs = g_memdup2(graph->arcs, graph->arc_count * sizeof(cv_arc));
    copy->tree = g_memdup2(graph->tree, graph->branch_count * sizeof(cv_branch));
    copy->cycles = g_memdup2(graph->cycles, graph->cycle_count * sizeof(cv_cycle));
    copy->threads = g_memdup2(graph->threads, graph->thread_count * sizeof(cv_thread_share));
    copy->first_out = g_memdup2(graph->first_out, lookup_size);
    copy->first_in = g_memdup2(graph->first_in, lookup_size);
    copy->in_arcs = g_memdup2(graph->in_arcs, graph->arc_count * sizeof(cv_id));
    copy->order = g_memdup2(graph->order, graph->function_count * sizeof(cv_id));
    copy->warnings = g_array_ref(graph->warnings);
    return copy;
}

void cv_graph_destroy(cv_graph *graph)
{
    if (!graph)
        return;
    g_free(graph->vertices);
    g_free(graph->arcs);
    g_free(graph->tree);
    g_free(graph->cycles);
    g_free(graph->threads);
    g_free(graph->first_out);
    g_free(graph->first_in);
    g_free(graph->in_arcs);
    g_free(graph->order);
    g_array_unref(graph->warnings);
    g_free(graph);
}

cv_id cv_arc_set_add(cv_arc_set *set, cv_id caller, cv_id callee)
{
    cv_index_search search = cv_index_start(&set->index, cv_hash_numbers(caller, callee));
    for (cv_id id; (id = cv_index_next(&set->index, &search)) != CV_NONE;)
        if (set->arcs[id].caller == caller && set->arcs[id].callee == callee)
            return id;
    set->arcs = cv_array_grow(set->arcs, set->count, sizeof(cv_arc));
    set->arcs[set->count] = (cv_arc){caller, callee, CV_UNKNOWN, 0, false};
    cv_index_insert(&set->index, &search, set->count);
    return set->count++;
}

cv_arc_set cv_arc_set_copy_of(const cv_graph *graph)
{
    cv_arc_set set = {0};
    for (cv_id a = 0; a < graph->arc_count; a++) {
        cv_id id = cv_arc_set_add(&set, graph->arcs[a].caller, graph->arcs[a].callee);
        set.arcs[id] = graph->arcs[a];
    }
    return set;
}

void cv_graph_take_arcs(cv_graph *graph, cv_arc_set *set)
{
    g_free(graph->arcs);
    graph->arcs = g_steal_pointer(&set->arcs);
    graph->arc_count = set->count;
    cv_index_finish(&set->index);
    cv_graph_link(graph);
}

/* Turns counts, stored two places on, into the places at which to start filling, one place on. */
static void accumulate(uint32_t *starts, uint32_t count)
{
    for (uint32_t i = 1; i < count + 2; i++)
        starts[i] += starts[i - 1];
}

static bool has_both_ends(const cv_graph *graph, const cv_arc *arc)
{
    return graph->vertices[arc->caller].present && graph->vertices[arc->callee].present;
}

void cv_graph_link(cv_graph *graph)
{
    uint32_t *first_out = g_new0(uint32_t, graph->vertex_count + 2);
    uint32_t *first_in = g_new0(uint32_t, graph->vertex_count + 2);
    uint32_t count = 0;
    for (const cv_arc *arc = graph->arcs; count < graph->arc_count; arc++, count++)
        if (has_both_ends(graph, arc)) {
            first_out[arc->caller + 2]++;
            first_in[arc->callee + 2]++;
        }
    accumulate(first_out, graph->vertex_count);
    accumulate(first_in, graph->vertex_count);

    count = first_out[graph->vertex_count + 1];
    cv_arc *sorted = g_new(cv_arc, count + 1);
    cv_id *in_arcs = g_new(cv_id, count + 1);
    for (cv_id a = 0; a < graph->arc_count; a++) {
        const cv_arc *arc = &graph->arcs[a];
        if (!has_both_ends(graph, arc))
            continue;
        cv_id place = first_out[arc->caller + 1]++;
        sorted[place] = *arc;
        in_arcs[first_in[arc->callee + 1]++] = place;
        if (arc->caller == arc->callee && cv_arc_was_taken(arc))
            graph->vertices[arc->caller].calls_itself = true;
    }
    g_free(graph->arcs);
    g_free(graph->first_out);
    g_free(graph->first_in);
    g_free(graph->in_arcs);
    graph->arcs = sorted;
    graph->arc_count = count;
    graph->first_out = first_out;
    graph->first_in = first_in;
    graph->in_arcs = in_arcs;
    cv_graph_find_cycles(graph);
}

int cv_function_compare(const cv_function *a, const cv_function *b)
{
    int order = strcmp(a->name, b->name);
    if (!order)
        order = g_strcmp0(a->module, b->module);
    if (!order)
        order = g_strcmp0(a->file, b->file);
    return order ? order : (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

static int compare_by_heat(const void *left, const void *right, void *data)
{
    const cv_graph *graph = data;
    cv_id first = *(const cv_id *)left, second = *(const cv_id *)right;
    const cv_vertex *a = &graph->vertices[first], *b = &graph->vertices[second];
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
