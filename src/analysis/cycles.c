/* Strongly connected components, by Tarjan's method on a stack of our own. */
#include "analysis/graph.h"

#include <stdlib.h>

#define FINISHED UINT32_MAX

typedef struct {
    cv_graph *graph;
    uint32_t *number, *lowest; /* number: 0 before the visit, FINISHED once in a component */
    uint32_t *next_edge;
    cv_id *path, *open;
    uint32_t path_length, open_count, visits;
    uint32_t unplaced; /* components finish callees first, so `order` is filled from its end */
} search;

static void enter(search *s, cv_id f)
{
    s->number[f] = s->lowest[f] = ++s->visits;
    s->next_edge[f] = s->graph->first_out[f];
    s->path[s->path_length++] = s->open[s->open_count++] = f;
}

static void close_component(search *s, cv_id first)
{
    cv_graph *graph = s->graph;
    cv_id cycle = s->open[s->open_count - 1] == first ? CV_NONE : graph->cycle_count;
    uint32_t size = 0;
    for (cv_id member = CV_NONE; member != first; size++) {
        member = s->open[--s->open_count];
        s->number[member] = FINISHED;
        graph->nodes[member].cycle = cycle;
        graph->order[--s->unplaced] = member;
    }
    if (cycle != CV_NONE) {
        graph->cycles = cv_array_grow(graph->cycles, cycle, sizeof(cv_cycle));
        graph->cycles[graph->cycle_count++] = (cv_cycle){0, size};
    }
}

static void search_from(search *s, cv_id start)
{
    enter(s, start);
    while (s->path_length) {
        cv_id f = s->path[s->path_length - 1];
        if (s->next_edge[f] < s->graph->first_out[f + 1]) {
            const cv_edge *edge = &s->graph->edges[s->next_edge[f]++];
            if (!cv_edge_was_taken(edge))
                continue;
            if (!s->number[edge->callee])
                enter(s, edge->callee);
            else
                s->lowest[f] = MIN(s->lowest[f], s->number[edge->callee]);
            continue;
        }
        s->path_length--;
        if (s->lowest[f] == s->number[f]) {
            close_component(s, f);
        } else {
            cv_id caller = s->path[s->path_length - 1];
            s->lowest[caller] = MIN(s->lowest[caller], s->lowest[f]);
        }
    }
}

static bool is_cycle_entry(const cv_graph *graph, cv_id f)
{
    for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++) {
        const cv_edge *edge = &graph->edges[graph->in_edges[i]];
        if (cv_edge_was_taken(edge) && graph->nodes[edge->caller].cycle != graph->nodes[f].cycle)
            return true;
    }
    return cv_unattributed_calls(graph, f) > 0 || graph->nodes[f].outermost > 0;
}

static double entry_likelihood(const cv_graph *graph, cv_id f)
{
    if (cv_is_main(cv_graph_function(graph, f)->name))
        return INFINITY;
    const cv_node *node = &graph->nodes[f];
    return node->calls == CV_UNKNOWN ? 0 : -(double)node->calls;
}

/* For a cycle that nothing calls: main, or else the member called least often. */
static cv_id likeliest_entry(const cv_graph *graph, const cv_id *members, uint32_t size)
{
    cv_id best = members[0];
    for (uint32_t i = 1; i < size; i++) {
        double ours = entry_likelihood(graph, members[i]), theirs = entry_likelihood(graph, best);
        if (ours > theirs ||
            (ours == theirs && cv_function_compare(cv_graph_function(graph, members[i]),
                                                   cv_graph_function(graph, best)) < 0))
            best = members[i];
    }
    return best;
}

static int compare_members(const void *left, const void *right, void *graph)
{
    return cv_function_compare(cv_graph_function(graph, *(const cv_id *)left),
                               cv_graph_function(graph, *(const cv_id *)right));
}

/* Writes the members to `queue` breadth first. */
static void walk_cycle(const cv_graph *graph, const cv_id *members, uint32_t size, cv_id *queue,
                       bool *waiting)
{
    uint32_t length = 0;
    for (uint32_t i = 0; i < size; i++)
        if (is_cycle_entry(graph, members[i]))
            queue[length++] = members[i];
    if (length == 0)
        queue[length++] = likeliest_entry(graph, members, size);
    for (uint32_t i = 0; i < size; i++)
        waiting[members[i]] = true;
    for (uint32_t i = 0; i < length; i++)
        waiting[queue[i]] = false;
    for (uint32_t i = 0, level_end = 0; i < length; i++) {
        /* By name within a level, so that the order does not depend on how the input was read. */
        if (i == level_end) {
            qsort_r(queue + i, length - i, sizeof *queue, compare_members, (void *)graph);
            level_end = length;
        }
        cv_id f = queue[i];
        for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++) {
            const cv_edge *edge = &graph->edges[a];
            if (waiting[edge->callee] && cv_edge_was_taken(edge)) {
                waiting[edge->callee] = false;
                queue[length++] = edge->callee;
            }
        }
    }
}

static void order_members(cv_graph *graph)
{
    g_autofree bool *waiting = g_new0(bool, graph->node_count + 1);
    g_autofree cv_id *old = g_memdup2(graph->order, graph->function_count * sizeof(cv_id));
    for (uint32_t i = 0; i < graph->function_count;) {
        cv_id cycle = graph->nodes[old[i]].cycle;
        uint32_t size = cycle == CV_NONE ? 1 : graph->cycles[cycle].size;
        if (cycle != CV_NONE)
            walk_cycle(graph, old + i, size, graph->order + i, waiting);
        i += size;
    }
}

/* A trimmed graph keeps the cycles of the whole one, though it may hold only part of each. */
static void drop_absent_from_order(cv_graph *graph)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < graph->function_count; i++)
        if (graph->nodes[graph->order[i]].present)
            graph->order[kept++] = graph->order[i];
    graph->function_count = kept;
}

void cv_graph_find_cycles(cv_graph *graph)
{
    if (graph->trimmed && graph->order) {
        drop_absent_from_order(graph);
        return;
    }
    uint32_t count = graph->node_count;
    graph->function_count = graph->cycle_count = 0;
    for (cv_id f = 0; f < count; f++)
        graph->function_count += graph->nodes[f].present;
    graph->order = g_renew(cv_id, graph->order, graph->function_count + 1);
    g_clear_pointer(&graph->cycles, g_free);

    g_autofree uint32_t *work = g_new0(uint32_t, (size_t)count * 5 + 1);
    search s = {.graph = graph, .number = work, .unplaced = graph->function_count};
    s.lowest = s.number + count;
    s.next_edge = s.lowest + count;
    s.path = s.next_edge + count;
    s.open = s.path + count;
    for (cv_id f = 0; f < count; f++)
        if (graph->nodes[f].present && !s.number[f])
            search_from(&s, f);

    if (graph->cycle_count)
        order_members(graph);
}
