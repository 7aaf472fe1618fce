/* The edges between shown functions, with the cost that passes through hidden ones. */
#include "analysis/flow.h"
#include "analysis/view/builder.h"

/* An arrow stays solid, with the direct call's cost, while the detours add less than this. */
#define MINOR_DETOUR 0.05
/* Cost is followed through hidden functions down to this share of the whole. */
#define NEGLIGIBLE 1e-7

typedef struct {
    cv_view *view;
    cv_index index;
} edge_set;

static cv_id add_edge(edge_set *set, cv_id from, cv_id to)
{
    cv_view *view = set->view;
    cv_index_search search = cv_index_start(&set->index, cv_hash_numbers(from, to));
    for (cv_id id; (id = cv_index_next(&set->index, &search)) != CV_NONE;)
        if (view->edges[id].from == from && view->edges[id].to == to)
            return id;
    view->edges = cv_array_grow(view->edges, view->edge_count, sizeof(cv_view_edge));
    view->edges[view->edge_count] = (cv_view_edge){
        .from = from, .to = to, .direct = CV_NONE, .count = CV_UNKNOWN, .indirect = true};
    cv_index_insert(&set->index, &search, view->edge_count);
    return view->edge_count++;
}

static void add_direct_edges(const cv_view_builder *builder, edge_set *set)
{
    const cv_graph *graph = builder->graph;
    cv_view *view = builder->view;
    for (cv_id from = 0; from < view->node_count; from++) {
        cv_id f = view->nodes[from].function;
        for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++) {
            const cv_edge *edge = &graph->edges[a];
            cv_id to = builder->node_of[edge->callee];
            if (to == CV_NONE)
                continue;
            cv_id id = add_edge(set, from, to);
            view->edges[id] =
                (cv_view_edge){from, to, a, edge->count, edge->total, .indirect = edge->indirect};
        }
    }
}

/* `total` is the cost by every way, the direct call included. */
static void widen(const cv_view_builder *builder, cv_view_edge *edge, double total)
{
    double direct = isnan(edge->total) ? 0 : edge->total;
    if (edge->from == edge->to || total - direct <= MINOR_DETOUR * total)
        return;
    const cv_node *nodes = builder->graph->nodes;
    const cv_view_node *shown = builder->view->nodes;
    double most =
        MIN(nodes[shown[edge->from].function].total, nodes[shown[edge->to].function].total);
    if (edge->direct == CV_NONE || most - direct > MINOR_DETOUR * most) {
        edge->total = MIN(total, most);
        edge->indirect = true;
    }
}

static void connect_by_stacks(const cv_view_builder *builder, edge_set *set)
{
    const cv_graph *graph = builder->graph;
    cv_view *view = builder->view;
    g_autofree cv_id *innermost = g_new0(cv_id, graph->frame_count); /* shown node, so far */
    g_autofree cv_id *keys = g_new0(cv_id, graph->frame_count);
    for (cv_id b = 0; b < graph->frame_count; b++) {
        const cv_frame *frame = &graph->tree[b];
        cv_id above = frame->parent == CV_NONE ? CV_NONE : innermost[frame->parent];
        cv_id node = builder->node_of[frame->function];
        innermost[b] = node == CV_NONE ? above : node;
        keys[b] = node == CV_NONE || above == CV_NONE || node == above ? CV_NONE
                                                                       : add_edge(set, above, node);
        if (node == CV_NONE && above != CV_NONE)
            view->nodes[above].hidden_below += frame->self;
    }
    g_autofree double *totals = g_new0(double, view->edge_count + 1);
    cv_tree_sum_once(cv_graph_tree(graph), keys, view->edge_count, totals);
    for (cv_id e = 0; e < view->edge_count; e++)
        widen(builder, &view->edges[e], totals[e]);
}

static void connect_in_proportion(const cv_view_builder *builder, edge_set *set)
{
    const cv_graph *graph = builder->graph;
    cv_view *view = builder->view;
    g_autofree bool *hidden = g_new(bool, graph->node_count + 1);
    for (cv_id f = 0; f < graph->node_count; f++)
        hidden[f] = builder->node_of[f] == CV_NONE;
    g_autoptr(cv_flow) flow =
        cv_flow_create(graph, hidden, NEGLIGIBLE * graph->total + G_MINDOUBLE);
    for (cv_id from = 0; from < view->node_count; from++) {
        cv_view_node *shown = &view->nodes[from];
        const GArray *arrivals = cv_flow_from(flow, shown->function, &shown->hidden_below);
        const cv_node *node = &graph->nodes[shown->function];
        shown->hidden_below = MIN(shown->hidden_below, node->total - node->self);
        for (unsigned i = 0; i < arrivals->len; i++) {
            cv_arrival arrival = g_array_index(arrivals, cv_arrival, i);
            if (arrival.cost == 0 || arrival.function == shown->function)
                continue;
            cv_id id = add_edge(set, from, builder->node_of[arrival.function]);
            cv_view_edge *edge = &view->edges[id];
            widen(builder, edge, arrival.cost + (isnan(edge->total) ? 0 : edge->total));
        }
    }
}

/* The call that closes a cycle often comes from a function too cheap to show, and no cost is known
 * to go that way. */
static void close_cycles(const cv_view_builder *builder, edge_set *set)
{
    const cv_graph *graph = builder->graph;
    cv_view *view = builder->view;
    for (cv_id to = 0; to < view->node_count; to++) {
        cv_id f = view->nodes[to].function, cycle = graph->nodes[f].cycle;
        for (uint32_t i = graph->first_in[f]; cycle != CV_NONE && i < graph->first_in[f + 1]; i++) {
            const cv_edge *back = &graph->edges[graph->in_edges[i]];
            cv_id way_in = builder->way_in[back->caller];
            if (!isnan(back->total) || builder->node_of[back->caller] != CV_NONE ||
                way_in == CV_NONE)
                continue;
            cv_id above = graph->edges[way_in].caller, from = builder->node_of[above];
            if (from == CV_NONE || from == to || graph->nodes[above].cycle != cycle)
                continue;
            uint32_t known = view->edge_count;
            if (add_edge(set, from, to) == known)
                view->edges[known].total = NAN;
        }
    }
}

/* Whatever it costs, each function is joined to the nearest shown one on its way from its root. */
static void connect_to_roots(const cv_view_builder *builder, edge_set *set)
{
    const cv_graph *graph = builder->graph;
    g_autofree cv_id *nearest = g_new0(cv_id, graph->node_count + 1);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i], node = builder->node_of[f];
        cv_id above = builder->way_in[f] == CV_NONE
                          ? CV_NONE
                          : nearest[graph->edges[builder->way_in[f]].caller];
        nearest[f] = node == CV_NONE ? above : node;
        if (node != CV_NONE && above != CV_NONE)
            add_edge(set, above, node);
    }
}

void cv_view_connect(cv_view_builder *builder)
{
    edge_set set = {builder->view, {0}};
    add_direct_edges(builder, &set);
    if (!builder->pruning->thresholds_only) {
        if (builder->graph->tree)
            connect_by_stacks(builder, &set);
        else
            connect_in_proportion(builder, &set);
        if (!cv_graph_has_stacks(builder->graph))
            connect_to_roots(builder, &set);
        if (builder->pruning->tidy)
            close_cycles(builder, &set);
    }
    cv_index_finish(&set.index);
}
