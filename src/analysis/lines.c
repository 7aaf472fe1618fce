/* The cost of each source line of a graph's nodes, and the calls made there. */
#include "analysis/graph.h"

#include <stdlib.h>

typedef struct {
    cv_source_costs *costs;
    cv_index line_index, call_index;
    cv_edge_set *edges; /* those that are left, in a trimmed or folded graph; otherwise NULL */
} gathering;

static cv_id add_line(gathering *g, cv_id function, const char *file, uint32_t line)
{
    cv_source_costs *costs = g->costs;
    cv_index_search search = cv_index_start(
        &g->line_index, cv_hash_numbers((uint64_t)function << 32 | line, (uintptr_t)file));
    for (cv_id id; (id = cv_index_next(&g->line_index, &search)) != CV_NONE;) {
        const cv_source_line *known = &costs->lines[id];
        if (known->function == function && known->line == line && known->file == file)
            return id;
    }
    costs->lines = cv_array_grow(costs->lines, costs->line_count, sizeof(cv_source_line));
    costs->lines[costs->line_count] =
        (cv_source_line){.function = function, .line = line, .file = file};
    cv_index_insert(&g->line_index, &search, costs->line_count);
    return costs->line_count++;
}

static cv_id add_call(gathering *g, cv_id line, cv_id callee, uint64_t count)
{
    cv_source_costs *costs = g->costs;
    cv_index_search search = cv_index_start(&g->call_index, cv_hash_numbers(line, callee));
    for (cv_id id; (id = cv_index_next(&g->call_index, &search)) != CV_NONE;)
        if (costs->calls[id].line == line && costs->calls[id].callee == callee) {
            costs->calls[id].count = cv_count_add(costs->calls[id].count, count);
            return id;
        }
    costs->calls = cv_array_grow(costs->calls, costs->call_count, sizeof(cv_line_call));
    costs->calls[costs->call_count] = (cv_line_call){line, callee, count, 0};
    cv_index_insert(&g->call_index, &search, costs->call_count);
    return costs->call_count++;
}

static bool is_left(const gathering *g, cv_id caller, cv_id callee)
{
    return !g->edges || cv_edge_set_find(g->edges, caller, callee) != CV_NONE;
}

static void gather_from_tree(gathering *g, const cv_graph *graph)
{
    cv_call_tree tree = graph->tree_by_line;
    g_autofree cv_id *lines = cv_ids_create(tree.count), *calls = cv_ids_create(tree.count);
    for (cv_id b = 0; b < tree.count; b++) {
        const cv_frame *frame = &tree.frames[b];
        const cv_location *location = &graph->profile->locations[frame->location];
        if (location->line) {
            lines[b] = add_line(g, frame->function, location->file, location->line);
            g->costs->lines[lines[b]].self += frame->self;
        }
        if (frame->parent != CV_NONE && lines[frame->parent] != CV_NONE &&
            is_left(g, tree.frames[frame->parent].function, frame->function))
            calls[b] = add_call(g, lines[frame->parent], frame->function, frame->calls);
    }
    cv_source_costs *costs = g->costs;
    g_autofree double *sums = g_new0(double, (size_t)costs->line_count + costs->call_count + 1);
    cv_tree_sum_once(tree, lines, costs->line_count, sums);
    cv_tree_sum_once(tree, calls, costs->call_count, sums + costs->line_count);
    for (cv_id i = 0; i < costs->line_count; i++)
        costs->lines[i].total = sums[i];
    for (cv_id i = 0; i < costs->call_count; i++)
        costs->calls[i].total = sums[costs->line_count + i];
}

/* Where a tree holds all the cost, sites only count calls. */
static void gather_from_sites(gathering *g, const cv_graph *graph)
{
    bool has_costs = !graph->tree_by_line.frames || graph->metric->flat_self.length;
    for (const cv_site *site = graph->sites; site && site < graph->sites + graph->site_count;
         site++) {
        if (!graph->nodes[site->function].present)
            continue;
        cv_id line = add_line(g, site->function, site->file, site->line);
        double total = has_costs ? site->total : 0;
        g->costs->lines[line].self += site->self;
        g->costs->lines[line].total += total;
        if (site->callee != CV_NONE && graph->nodes[site->callee].present &&
            is_left(g, site->function, site->callee)) {
            cv_id call = add_call(g, line, site->callee, site->count);
            g->costs->calls[call].total += total;
        }
    }
}

static int compare_lines(const void *left, const void *right)
{
    const cv_source_line *a = left, *b = right;
    if (a->function != b->function)
        return a->function < b->function ? -1 : 1;
    int order = a->file == b->file ? 0 : g_strcmp0(a->file, b->file);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

static int compare_calls(const void *left, const void *right)
{
    const cv_line_call *a = left, *b = right;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return (a->callee > b->callee) - (a->callee < b->callee);
}

static void sort(cv_source_costs *costs)
{
    if (!costs->lines)
        return;
    for (cv_id i = 0; i < costs->line_count; i++)
        costs->lines[i].first_call = i;
    qsort(costs->lines, costs->line_count, sizeof(cv_source_line), compare_lines);
    g_autofree cv_id *places = cv_ids_create(costs->line_count);
    for (cv_id i = 0; i < costs->line_count; i++) {
        places[costs->lines[i].first_call] = i;
        costs->lines[i].first_call = 0;
    }
    if (!costs->calls)
        return;
    for (cv_id i = 0; i < costs->call_count; i++)
        costs->calls[i].line = places[costs->calls[i].line];
    qsort(costs->calls, costs->call_count, sizeof(cv_line_call), compare_calls);
    for (cv_id i = costs->call_count; i-- > 0;) {
        costs->lines[costs->calls[i].line].first_call = i;
        costs->lines[costs->calls[i].line].call_count++;
    }
}

/* A recursion counts its deeper levels again, and no line may cost more than its function. */
static void cap(cv_source_costs *costs, const cv_graph *graph)
{
    bool knows_totals = graph->profile->edge_count || graph->profile->frame_count ||
                        graph->filtered || graph->metric->totals != CV_TOTALS_FROM_COUNTS;
    for (cv_id i = 0; i < costs->line_count; i++) {
        cv_source_line *line = &costs->lines[i];
        if (!knows_totals)
            line->total = NAN;
        else if (!isnan(line->total))
            line->total = MAX(line->self, MIN(line->total, graph->nodes[line->function].total));
        for (cv_id c = line->first_call; c < line->first_call + line->call_count; c++)
            if (costs->calls[c].total > line->total)
                costs->calls[c].total = line->total;
    }
}

cv_source_costs *cv_graph_lines(const cv_graph *graph)
{
    if (!graph->has_lines)
        return NULL;
    bool lost_edges = graph->trimmed || graph->folded;
    g_auto(cv_edge_set) edges = lost_edges ? cv_edge_set_copy_of(graph) : (cv_edge_set){0};
    gathering g = {.costs = g_new0(cv_source_costs, 1), .edges = lost_edges ? &edges : NULL};
    gather_from_tree(&g, graph);
    gather_from_sites(&g, graph);
    cv_index_finish(&g.line_index);
    cv_index_finish(&g.call_index);
    sort(g.costs);
    cap(g.costs, graph);
    return g.costs;
}

void cv_source_costs_destroy(cv_source_costs *costs)
{
    if (!costs)
        return;
    g_free(costs->lines);
    g_free(costs->calls);
    g_free(costs);
}

const cv_source_line *cv_source_lines_of(const cv_source_costs *costs, cv_id function,
                                         uint32_t *count)
{
    *count = 0;
    if (!costs || !costs->lines)
        return NULL;
    uint32_t first = 0;
    for (uint32_t end = costs->line_count; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        if (costs->lines[middle].function < function)
            first = middle + 1;
        else
            end = middle;
    }
    while (first + *count < costs->line_count && costs->lines[first + *count].function == function)
        ++*count;
    return costs->lines + first;
}

static const cv_source_line *heaviest_calling_line(const cv_graph *graph,
                                                   const cv_source_costs *costs, cv_id callee)
{
    const cv_line_call *best = NULL;
    for (cv_id c = 0; c < costs->call_count; c++) {
        const cv_line_call *call = &costs->calls[c];
        if (call->callee == callee && !graph->nodes[costs->lines[call->line].function].library &&
            call->total > (best ? best->total : 0))
            best = call;
    }
    return best ? &costs->lines[best->line] : NULL;
}

const cv_source_line *cv_graph_hottest_line(const cv_graph *graph, const cv_source_costs *costs,
                                            cv_id function)
{
    if (costs && graph->nodes[function].library)
        return heaviest_calling_line(graph, costs, function);
    uint32_t count = 0;
    const cv_source_line *lines = cv_source_lines_of(costs, function, &count), *best = NULL;
    for (uint32_t i = 0; i < count; i++)
        if (lines[i].self > (best ? best->self : 0))
            best = &lines[i];
    return best;
}

void cv_graph_set_lines(cv_graph *graph, const cv_source_costs *costs, const cv_id *map,
                        double runs)
{
    g_clear_pointer(&graph->tree_by_line.frames, g_free);
    graph->tree_by_line.count = graph->site_count = 0;
    graph->has_lines = costs != NULL;
    if (!costs)
        return;
    graph->sites =
        g_renew(cv_site, graph->sites, (size_t)costs->line_count + costs->call_count + 1);
    for (cv_id i = 0; i < costs->line_count; i++) {
        const cv_source_line *line = &costs->lines[i];
        cv_site *own = &graph->sites[graph->site_count++];
        *own = (cv_site){line->file,        line->line, map ? map[line->function] : line->function,
                         CV_NONE,           CV_UNKNOWN, line->self / runs,
                         line->total / runs};
        for (cv_id c = line->first_call; c < line->first_call + line->call_count; c++) {
            const cv_line_call *call = &costs->calls[c];
            uint64_t count = call->count == CV_UNKNOWN ? CV_UNKNOWN : call->count / (uint64_t)runs;
            graph->sites[graph->site_count++] = (cv_site){
                own->file, own->line, own->function,     map ? map[call->callee] : call->callee,
                count,     0,         call->total / runs};
            own->total -= call->total / runs;
        }
    }
}

void cv_graph_charge_lines(cv_graph *graph, const bool *hidden, const double *gained)
{
    g_autofree double *called = g_new0(double, graph->node_count);
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < graph->site_count; i++) {
            cv_site *site = &graph->sites[i];
            cv_id f = site->function;
            if (site->callee == CV_NONE || !hidden[site->callee] || !(site->total > 0) ||
                !(gained[f] > 0))
                continue;
            if (pass == 0)
                called[f] += site->total;
            else
                site->self += site->total * MIN(1, gained[f] / called[f]);
        }
}
