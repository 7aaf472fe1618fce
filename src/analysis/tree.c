/* Exact totals from the call tree. */
#include "analysis/graph.h"

cv_id cv_branch_set_add(cv_branch_set *set, cv_id parent, const cv_branch *like)
{
    cv_index_search search = cv_index_start(&set->index, cv_hash_numbers(parent, like->function));
    for (cv_id id; (id = cv_index_next(&set->index, &search)) != CV_NONE;) {
        cv_branch *branch = &set->branches[id];
        if (branch->parent != parent || branch->function != like->function)
            continue;
        branch->self += like->self;
        branch->total += like->total;
        branch->samples += like->samples;
        branch->calls = cv_count_add(branch->calls, like->calls);
        branch->indirect |= like->indirect;
        return id;
    }
    set->branches = cv_array_grow(set->branches, set->count, sizeof(cv_branch));
    set->branches[set->count] = *like;
    set->branches[set->count].parent = parent;
    cv_index_insert(&set->index, &search, set->count);
    return set->count++;
}

void cv_graph_take_tree(cv_graph *graph, cv_branch_set *set)
{
    g_free(graph->tree);
    graph->tree = g_steal_pointer(&set->branches);
    graph->branch_count = set->count;
    cv_index_finish(&set->index);
}

void cv_tree_sum_once(const cv_graph *graph, const cv_id *keys, uint32_t key_count, double *sums)
{
    /* Number the branches depth first: a subtree is then one range of places. */
    uint32_t count = graph->branch_count;
    g_autofree uint32_t *sizes = g_new0(uint32_t, count + 1);
    g_autofree uint32_t *next_place = g_new0(uint32_t, count + 1);
    g_autofree cv_id *by_place = g_new0(cv_id, count + 1);
    g_autofree uint32_t *covered_to = g_new0(uint32_t, key_count + 1);
    for (cv_id b = count; b-- > 0;)
        sizes[MIN(graph->tree[b].parent, count)] += ++sizes[b];
    for (cv_id b = 0; b < count; b++) {
        uint32_t *place = &next_place[MIN(graph->tree[b].parent, count)];
        by_place[*place] = b;
        next_place[b] = *place + 1;
        *place += sizes[b];
    }
    for (uint32_t place = 0; place < count; place++) {
        cv_id b = by_place[place], key = keys[b];
        if (key != CV_NONE && place >= covered_to[key]) {
            sums[key] += graph->tree[b].total;
            covered_to[key] = place + sizes[b];
        }
    }
}

static void sum_subtrees(cv_graph *graph)
{
    for (cv_id b = 0; b < graph->branch_count; b++)
        graph->tree[b].total = graph->tree[b].self;
    for (cv_id b = graph->branch_count; b-- > 0;)
        if (graph->tree[b].parent != CV_NONE)
            graph->tree[graph->tree[b].parent].total += graph->tree[b].total;
}

static void add_to_vertices(cv_graph *graph, cv_id *keys)
{
    for (cv_id b = 0; b < graph->branch_count; b++) {
        const cv_branch *branch = &graph->tree[b];
        cv_vertex *vertex = &graph->vertices[branch->function];
        vertex->present = true;
        vertex->self += branch->self;
        vertex->samples += branch->samples;
        vertex->calls = cv_count_add(vertex->calls, branch->calls);
        vertex->outermost += branch->parent == CV_NONE ? branch->total : 0;
        keys[b] = branch->function;
    }
    g_autofree double *totals = g_new0(double, graph->vertex_count + 1);
    cv_tree_sum_once(graph, keys, graph->vertex_count, totals);
    for (cv_id f = 0; f < graph->vertex_count; f++)
        graph->vertices[f].total += totals[f];
}

static void add_to_arcs(cv_graph *graph, cv_id *keys)
{
    cv_arc_set set = cv_arc_set_copy_of(graph);
    for (cv_id b = 0; b < graph->branch_count; b++) {
        const cv_branch *branch = &graph->tree[b];
        keys[b] = CV_NONE;
        if (branch->parent == CV_NONE)
            continue;
        keys[b] = cv_arc_set_add(&set, graph->tree[branch->parent].function, branch->function);
        set.arcs[keys[b]].count = cv_count_add(set.arcs[keys[b]].count, branch->calls);
        set.arcs[keys[b]].indirect |= branch->indirect;
    }
    g_autofree double *totals = g_new0(double, set.count + 1);
    cv_tree_sum_once(graph, keys, set.count, totals);
    for (cv_id a = 0; a < set.count; a++)
        if (totals[a] > 0)
            set.arcs[a].total = cv_arc_cost(&set.arcs[a]) + totals[a];
    cv_graph_take_arcs(graph, &set);
}

static void measure_cycles(cv_graph *graph, cv_id *keys)
{
    if (!graph->cycle_count)
        return;
    for (cv_id b = 0; b < graph->branch_count; b++)
        keys[b] = graph->vertices[graph->tree[b].function].cycle;
    g_autofree double *totals = g_new0(double, graph->cycle_count);
    cv_tree_sum_once(graph, keys, graph->cycle_count, totals);
    for (cv_id c = 0; c < graph->cycle_count; c++)
        graph->cycles[c].total = totals[c];
}

void cv_graph_add_tree_totals(cv_graph *graph)
{
    g_autofree cv_id *keys = g_new0(cv_id, graph->branch_count + 1);
    sum_subtrees(graph);
    add_to_vertices(graph, keys);
    add_to_arcs(graph, keys);
    measure_cycles(graph, keys);
}

/* The calls that the tree does not hold: those that a tracer folded away to stay bounded. */
static void keep_only_folded_calls(cv_graph *graph, const cv_branch *old_tree, uint32_t old_count)
{
    cv_arc_set set = cv_arc_set_copy_of(graph);
    for (cv_id b = 0; b < old_count; b++) {
        const cv_branch *branch = &old_tree[b];
        if (branch->parent == CV_NONE || branch->calls == CV_UNKNOWN)
            continue;
        cv_id a = cv_arc_set_add(&set, old_tree[branch->parent].function, branch->function);
        set.arcs[a].count -=
            set.arcs[a].count == CV_UNKNOWN ? 0 : MIN(set.arcs[a].count, branch->calls);
    }
    graph->arc_count = 0;
    for (cv_id a = 0; a < set.count; a++) {
        cv_arc arc = set.arcs[a];
        if (arc.count != CV_UNKNOWN && arc.count > 0)
            graph->arcs[graph->arc_count++] =
                (cv_arc){arc.caller, arc.callee, arc.count, NAN, false};
    }
    g_free(set.arcs);
    cv_index_finish(&set.index);
}

void cv_graph_replace_tree(cv_graph *graph, cv_branch_set *set)
{
    keep_only_folded_calls(graph, graph->tree, graph->branch_count);
    cv_graph_take_tree(graph, set);
    for (cv_id f = 0; f < graph->vertex_count; f++) {
        cv_vertex *vertex = &graph->vertices[f];
        *vertex = (cv_vertex){.calls = CV_UNKNOWN,
                              .cycle = CV_NONE,
                              .entry = vertex->entry,
                              .pinned = vertex->pinned};
    }
    for (cv_id a = 0; a < graph->arc_count; a++) {
        cv_vertex *callee = &graph->vertices[graph->arcs[a].callee];
        callee->calls = cv_count_add(callee->calls, graph->arcs[a].count);
    }
    cv_graph_add_tree_totals(graph);
    cv_graph_cap_totals(graph);
}
