/* A view's edges, thinned to a tree and the lesser callers that matter. */
#include "analysis/view/builder.h"

#include <stdlib.h>

/* A tidy picture keeps a few lesser callers if it is small, and otherwise only notable ones. */
enum { FEW_EDGES = 5, FEW_NODES = 10 };
#define NOTABLE_EDGE 0.02
#define HEAVY_EDGE 0.05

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

/* Primary edges are the heaviest ways there are, so they lead back from the hottest function. */
static void mark_heaviest_path(cv_view *view)
{
    cv_id at = CV_NONE;
    double most = 0;
    for (cv_id n = 0; n < view->node_count; n++) {
        cv_id f = view->nodes[n].function;
        if ((float)view->graph->nodes[f].self > (float)most &&
            !cv_function_is_placeholder(cv_graph_function(view->graph, f))) {
            most = view->graph->nodes[f].self;
            at = n;
        }
    }
    g_autofree cv_id *way_in = cv_ids_create(view->node_count);
    for (cv_id e = 0; e < view->edge_count; e++)
        if (view->edges[e].primary)
            way_in[view->edges[e].to] = e;
    for (; at != CV_NONE && way_in[at] != CV_NONE; at = view->edges[way_in[at]].from) {
        cv_view_edge *edge = &view->edges[way_in[at]];
        edge->on_heaviest_path = true;
        view->nodes[edge->from].on_heaviest_path = view->nodes[at].on_heaviest_path = true;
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
    if (!builder->pruning->tidy || cycle == CV_NONE || closed[cycle] ||
        cycle != graph->nodes[to].cycle || positions[to] >= positions[from] || edge->primary ||
        graph->cycles[cycle].total < HEAVY_EDGE * graph->total ||
        cv_graph_share(graph, edge->total) < builder->pruning->edge_share)
        return false;
    closed[cycle] = true;
    return true;
}

static void count_omission(cv_view *view, const cv_view_edge *edge)
{
    if (edge->from == edge->to)
        return;
    view->omitted_edges++;
    view->largest_omitted_edge = fmax(view->largest_omitted_edge, edge->total);
}

static void thin_edges(const cv_view_builder *builder)
{
    cv_view *view = builder->view;
    uint32_t count = 0, lesser = 0;
    g_autofree uint32_t *positions = cv_graph_positions(builder->graph);
    g_autofree bool *closed = g_new0(bool, builder->graph->cycle_count + 1);
    for (cv_id e = 0; e < view->edge_count; e++) {
        cv_view_edge *edge = &view->edges[e];
        bool is_marked_recursion = edge->from == edge->to && builder->pruning->tidy;
        edge->lesser = !edge->primary && !edge->attaches_root && !is_marked_recursion;
        edge->share = builder->whole > 0 ? edge_weight(builder, edge) / builder->whole : 0;
        /* Without its main way out, a box would be a dead end that does not say where its cost
         * went. */
        if (2 * edge->total > builder->graph->nodes[view->nodes[edge->from].function].total)
            edge->share *= 2;
        bool is_needed = !edge->lesser || closes_cycle(builder, edge, positions, closed);
        if (is_needed || deserves_place(builder, edge, lesser)) {
            lesser += !is_needed;
            view->edges[count++] = *edge;
        } else {
            count_omission(view, edge);
        }
    }
    view->edge_count = count;
}

void cv_view_omit_edge(cv_view *view, cv_id edge)
{
    count_omission(view, &view->edges[edge]);
    view->edge_count--;
    memmove(&view->edges[edge], &view->edges[edge + 1],
            (view->edge_count - edge) * sizeof(cv_view_edge));
}

static double whole_of(const cv_graph *graph, const cv_comparison *comparison)
{
    if (!comparison)
        return graph->total;
    return comparison->options.shares ? 1 : MAX(comparison->whole.before, comparison->whole.after);
}

/* Takes over `ways`. */
static cv_view_builder start_view(const cv_graph *graph, const cv_comparison *comparison,
                                  const cv_pruning *pruning, cv_view_ways *ways)
{
    cv_view *view = g_new(cv_view, 1);
    *view = (cv_view){.graph = graph, .comparison = comparison, .pruning = *pruning, .ways = ways};
    cv_id *node_of = cv_ids_create(graph->node_count);
    return (cv_view_builder){view,    graph,        &view->pruning, whole_of(graph, comparison),
                             node_of, ways->way_in, ways->root_of};
}

static cv_view *finish_view(cv_view_builder *builder)
{
    cv_view *view = builder->view;
    cv_view_connect(builder);
    if (view->edge_count)
        qsort_r(view->edges, view->edge_count, sizeof(cv_view_edge), compare_edges, builder);
    if (!view->pruning.thresholds_only) {
        edge_lists lists = list_edges(view);
        choose_primary_edges(builder, lists);
        attach_roots(builder, lists);
        if (!view->comparison)
            mark_heaviest_path(view);
        g_free(lists.first);
        g_free(lists.next);
    }
    thin_edges(builder);
    g_clear_pointer(&builder->node_of, g_free);
    return view;
}

cv_view *cv_view_create(const cv_graph *graph, const cv_comparison *comparison,
                        const cv_pruning *pruning)
{
    size_t count = graph->node_count;
    cv_view_ways *ways = g_rc_box_alloc(sizeof *ways + 2 * count * sizeof(cv_id));
    ways->way_in = memset(ways + 1, 0xFF, 2 * count * sizeof(cv_id));
    ways->root_of = ways->way_in + count;
    cv_view_builder builder = start_view(graph, comparison, pruning, ways);
    cv_view_find_ways(&builder, ways);
    cv_view_choose_nodes(&builder);
    g_autoptr(cv_view) view = finish_view(&builder);
    g_autofree bool *keep = g_new(bool, view->node_count + 1);
    return cv_view_find_relays(&builder, keep) ? cv_view_narrow(view, keep)
                                               : g_steal_pointer(&view);
}

cv_view *cv_view_narrow(const cv_view *view, const bool *keep)
{
    cv_view_builder builder =
        start_view(view->graph, view->comparison, &view->pruning, g_rc_box_acquire(view->ways));
    cv_view *narrow = builder.view;
    narrow->nodes = g_new(cv_view_node, view->node_count + 1);
    for (cv_id n = 0; n < view->node_count; n++) {
        const cv_view_node *node = &view->nodes[n];
        if (!keep[n])
            continue;
        builder.node_of[node->function] = narrow->node_count;
        narrow->nodes[narrow->node_count++] = (cv_view_node){.function = node->function,
                                                             .importance = node->importance,
                                                             .hot_rank = node->hot_rank,
                                                             .essential = node->essential};
    }
    return finish_view(&builder);
}

void cv_view_destroy(cv_view *view)
{
    if (!view)
        return;
    g_rc_box_release(view->ways);
    g_free(view->nodes);
    g_free(view->edges);
    g_free(view);
}
