/* A view's edges, thinned to a tree and the lesser callers that matter. */
#include "analysis/view/builder.h"

#include <stdlib.h>

/* A tidy picture keeps a few lesser callers if it is small, and otherwise only notable ones. */
enum { FEW_EDGES = 5, FEW_NODES = 10, SPARSE_EDGES = 3 };
#define NOTABLE_EDGE 0.02
#define HEAVY_EDGE 0.05
/* Calls this close in cost look alike in their labels. */
#define NEAR_TIE 0.995

static double edge_cost(const cv_view_builder *builder, const cv_view_edge *edge)
{
    double cost = isnan(edge->total) ? 0 : edge->total;
    const cv_comparison *comparison = builder->view->comparison;
    if (!comparison)
        return cost;
    if (comparison->options.shares)
        cost = cv_graph_share(builder->graph, cost);
    return edge->direct == CV_NONE ? cost : MAX(cost, cv_view_edge_weight(builder, edge->direct));
}

/* For ranking alone: a call back round an estimated cycle has no cost, but it does have a count. */
static double edge_weight(const cv_view_builder *builder, const cv_view_edge *edge)
{
    const cv_node *caller = &builder->graph->nodes[builder->view->nodes[edge->from].function];
    const cv_node *callee = &builder->graph->nodes[builder->view->nodes[edge->to].function];
    if (builder->whole == 0)
        return edge->count == CV_UNKNOWN ? 0 : (double)edge->count;
    if (!isnan(edge->total) || edge->count == CV_UNKNOWN || !callee->calls)
        return edge_cost(builder, edge);
    double share = cv_graph_share(builder->graph, MIN(caller->total, callee->total));
    return share * builder->whole * (double)edge->count / (double)callee->calls / 4;
}

static int compare_edges(const void *left, const void *right, void *data)
{
    const cv_view_edge *a = left, *b = right;
    float ours = (float)edge_weight(data, a), theirs = (float)edge_weight(data, b);
    if (ours != theirs)
        return ours > theirs ? -1 : 1;
    const cv_view *view = ((const cv_view_builder *)data)->view;
    ours = (float)view->graph->nodes[view->nodes[a->to].function].total;
    theirs = (float)view->graph->nodes[view->nodes[b->to].function].total;
    if (ours != theirs)
        return ours > theirs ? -1 : 1;
    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    return (a->to > b->to) - (a->to < b->to);
}

/* By node: its edges, heaviest first, as a linked list. */
typedef struct {
    cv_id *first, *next;
} edge_lists;

static edge_lists list_edges(const cv_view *view)
{
    edge_lists lists = {g_new(cv_id, view->node_count + 1), g_new(cv_id, view->edge_count + 1)};
    memset(lists.first, 0xFF, view->node_count * sizeof(cv_id));
    for (cv_id e = view->edge_count; e-- > 0;) {
        lists.next[e] = lists.first[view->edges[e].from];
        lists.first[view->edges[e].from] = e;
    }
    return lists;
}

/* Edges are in order of weight, and those of unknown cost come after all others. */
static int compare_ways(gconstpointer left, gconstpointer right)
{
    const cv_view_edge *a = left, *b = right;
    if (isnan(a->total) != isnan(b->total))
        return isnan(a->total) ? 1 : -1;
    return (a > b) - (a < b);
}

static void reach(const cv_view *view, edge_lists lists, cv_id node, bool *reached, GTree *frontier)
{
    reached[node] = true;
    for (cv_id e = lists.first[node]; e != CV_NONE; e = lists.next[e])
        if (!reached[view->edges[e].to])
            g_tree_insert(frontier, &view->edges[e], NULL);
}

/* Grows a tree from the roots, always by the heaviest edge to a function not yet reached. */
static void choose_primary_edges(const cv_view_builder *builder, edge_lists lists)
{
    cv_view *view = builder->view;
    g_autofree bool *reached = g_new0(bool, view->node_count + 1);
    g_autoptr(GTree) frontier = g_tree_new(compare_ways);
    for (cv_id n = 0; n < view->node_count; n++)
        if (builder->root_of[view->nodes[n].function] == view->nodes[n].function)
            reach(view, lists, n, reached, frontier);
    for (cv_id unreached = 0; unreached < view->node_count;) {
        GTreeNode *first = g_tree_node_first(frontier);
        if (!first) {
            if (!reached[unreached])
                reach(view, lists, unreached, reached, frontier);
            unreached++;
            continue;
        }
        cv_view_edge *edge = g_tree_node_key(first);
        g_tree_remove(frontier, edge);
        edge->primary = !reached[edge->to];
        if (edge->primary)
            reach(view, lists, edge->to, reached, frontier);
    }
}

/* A root whose callees all have heavier callers would stand alone. */
static void attach_roots(const cv_view_builder *builder, edge_lists lists)
{
    cv_view *view = builder->view;
    for (cv_id n = 0; n < view->node_count; n++) {
        if (builder->root_of[view->nodes[n].function] != view->nodes[n].function)
            continue;
        cv_id heaviest = CV_NONE;
        bool is_attached = false;
        for (cv_id e = lists.first[n]; e != CV_NONE; e = lists.next[e]) {
            is_attached |= view->edges[e].primary;
            heaviest = view->edges[e].to == n ? heaviest : MIN(heaviest, e);
        }
        view->nodes[n].stands_alone = heaviest == CV_NONE;
        if (!is_attached && heaviest != CV_NONE)
            view->edges[heaviest].attaches_root = true;
    }
}

/* The heaviest call that goes on from a node; in a tie, the one to the costlier function. */
static cv_id heaviest_call(const cv_view *view, edge_lists lists, cv_id from)
{
    cv_id best = CV_NONE;
    double least = 0, best_total = -1;
    for (cv_id e = lists.first[from]; e != CV_NONE; e = lists.next[e]) {
        const cv_view_edge *edge = &view->edges[e];
        double total = view->graph->nodes[view->nodes[edge->to].function].total;
        if (view->nodes[edge->to].on_heaviest_path || isnan(edge->total))
            continue;
        least = MAX(least, NEAR_TIE * edge->total);
        if (edge->total >= least && total > best_total * (1 + 1e-9)) {
            best = e;
            best_total = total;
        }
    }
    return best;
}

static void mark_heaviest_path(const cv_view_builder *builder, edge_lists lists)
{
    cv_view *view = builder->view;
    const cv_node *nodes = builder->graph->nodes;
    cv_id at = CV_NONE;
    for (cv_id n = 0; n < view->node_count; n++) {
        cv_id f = view->nodes[n].function;
        /* Stacks that broke off have no one path, unless there is little else. */
        bool is_group = cv_function_is_placeholder(cv_graph_function(builder->graph, f)) &&
                        nodes[f].total < 0.9 * builder->whole;
        if (builder->root_of[f] == f && !is_group && lists.first[n] != CV_NONE &&
            (at == CV_NONE || nodes[f].total > nodes[view->nodes[at].function].total))
            at = n;
    }
    while (at != CV_NONE) {
        view->nodes[at].on_heaviest_path = true;
        cv_id e = heaviest_call(view, lists, at);
        if (e == CV_NONE || view->edges[e].total <= nodes[view->nodes[at].function].self ||
            view->edges[e].total < NOTABLE_EDGE * builder->whole)
            return;
        view->edges[e].on_heaviest_path = true;
        at = view->edges[e].to;
    }
}

static bool deserves_place(const cv_view_builder *builder, const cv_view_edge *edge, uint32_t kept)
{
    const cv_pruning *pruning = builder->pruning;
    if (!isnan(edge->total) &&
        edge_cost(builder, edge) < pruning->edge_share * builder->whole * (1 - 1e-12))
        return false;
    uint32_t nodes = builder->view->node_count;
    if (!pruning->tidy)
        return true;
    if (pruning->sparse)
        return kept < SPARSE_EDGES && edge_weight(builder, edge) >= HEAVY_EDGE * builder->whole;
    if (nodes <= FEW_NODES && kept < FEW_EDGES && !edge->indirect)
        return true;
    return kept < MAX(FEW_EDGES, nodes / 4) &&
           edge_weight(builder, edge) >= NOTABLE_EDGE * builder->whole;
}

/* A notable cycle keeps its heaviest way back, so that it shows as a cycle. */
static bool closes_cycle(const cv_view_builder *builder, const cv_view_edge *edge,
                         const uint32_t *positions, bool *closed)
{
    const cv_graph *graph = builder->graph;
    cv_id from = builder->view->nodes[edge->from].function,
          to = builder->view->nodes[edge->to].function;
    cv_id cycle = graph->nodes[from].cycle;
    if (!builder->pruning->tidy || builder->pruning->sparse || cycle == CV_NONE || closed[cycle] ||
        cycle != graph->nodes[to].cycle || positions[to] >= positions[from] || edge->primary ||
        graph->cycles[cycle].total < HEAVY_EDGE * graph->total ||
        cv_graph_share(graph, edge->total) < builder->pruning->edge_share)
        return false;
    closed[cycle] = true;
    return true;
}

static void thin_edges(const cv_view_builder *builder)
{
    cv_view *view = builder->view;
    uint32_t count = 0, lesser = 0;
    g_autofree uint32_t *positions = cv_graph_positions(builder->graph);
    g_autofree bool *closed = g_new0(bool, builder->graph->cycle_count + 1);
    for (cv_id e = 0; e < view->edge_count; e++) {
        const cv_view_edge *edge = &view->edges[e];
        bool is_marked_recursion = edge->from == edge->to && builder->pruning->tidy;
        bool is_needed = edge->primary || edge->attaches_root || edge->on_heaviest_path ||
                         is_marked_recursion || closes_cycle(builder, edge, positions, closed);
        if (is_needed || deserves_place(builder, edge, lesser)) {
            lesser += !is_needed;
            view->edges[count++] = *edge;
        } else if (edge->from != edge->to) {
            view->omitted_edges++;
            view->largest_omitted_edge = fmax(view->largest_omitted_edge, edge->total);
        }
    }
    view->edge_count = count;
}

static double whole_of(const cv_graph *graph, const cv_comparison *comparison)
{
    if (!comparison)
        return graph->total;
    return comparison->options.shares ? 1 : MAX(comparison->whole.before, comparison->whole.after);
}

cv_view *cv_view_create(const cv_graph *graph, const cv_comparison *comparison,
                        const cv_pruning *pruning)
{
    cv_view *view = g_new0(cv_view, 1);
    view->graph = graph;
    view->comparison = comparison;
    view->tidy = pruning->tidy;
    uint32_t count = graph->node_count;
    g_autofree cv_id *work = g_new(cv_id, (size_t)count * 3 + 1);
    memset(work, 0xFF, (size_t)count * 3 * sizeof(cv_id));
    cv_view_builder builder = {view,
                               graph,
                               pruning,
                               whole_of(graph, comparison),
                               work,
                               work + count,
                               work + (size_t)count * 2};
    cv_view_choose_nodes(&builder);
    cv_view_connect(&builder);
    if (view->edge_count)
        qsort_r(view->edges, view->edge_count, sizeof(cv_view_edge), compare_edges, &builder);
    if (!pruning->thresholds_only) {
        edge_lists lists = list_edges(view);
        choose_primary_edges(&builder, lists);
        attach_roots(&builder, lists);
        if (!comparison && graph->total > 0)
            mark_heaviest_path(&builder, lists);
        g_free(lists.first);
        g_free(lists.next);
    }
    thin_edges(&builder);
    return view;
}

void cv_view_destroy(cv_view *view)
{
    if (!view)
        return;
    g_free(view->nodes);
    g_free(view->edges);
    g_free(view);
}
