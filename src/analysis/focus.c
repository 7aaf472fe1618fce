/* --focus and --ignore: keeping or dropping the cost that passes through some functions. */
#include "analysis/flow.h"

/* Measured edges lead round cycles, so shares there are found by repetition. */
enum { MOST_PASSES = 200 };

static void focus_tree(cv_graph *graph, const bool *marked, bool keep_marked)
{
    cv_call_tree tree = cv_graph_finest_tree(graph);
    g_autofree bool *under = g_new0(bool, tree.count);
    g_autofree bool *kept = g_new0(bool, tree.count);
    for (cv_id b = 0; b < tree.count; b++) {
        const cv_frame *frame = &tree.frames[b];
        under[b] = marked[frame->function] || (frame->parent != CV_NONE && under[frame->parent]);
    }
    for (cv_id b = tree.count; b-- > 0;) {
        const cv_frame *frame = &tree.frames[b];
        /* A caller whose whole cost is ignored has no place left in the profile. */
        bool has_own_place = keep_marked || frame->self > 0 || frame->total == 0;
        kept[b] |= under[b] == keep_marked && has_own_place;
        if (kept[b] && frame->parent != CV_NONE)
            kept[frame->parent] = true;
    }
    g_autofree cv_id *moved = g_new0(cv_id, tree.count);
    cv_frame_set set = {0};
    for (cv_id b = 0; b < tree.count; b++) {
        cv_frame frame = tree.frames[b];
        if (under[b] != keep_marked)
            frame.self = frame.samples = 0;
        if (kept[b])
            moved[b] = cv_frame_set_add(
                &set, frame.parent == CV_NONE ? CV_NONE : moved[frame.parent], &frame);
    }
    g_autofree bool *unsampled = cv_graph_list_unsampled(graph, marked, keep_marked);
    cv_graph_replace_tree_keeping(graph, &set, unsampled);
}

/* Where a cycle has several entries, its members are charged for each other's cost with no edge to
 * show it. That cost is taken to pass through a pool, one for each cycle, so that none is lost. */
typedef struct {
    double inflow, outflow; /* by edges; `outflow` includes the self cost */
    double to_pool, from_pool;
} balance;

static balance *find_balances(const cv_graph *graph)
{
    balance *balances = g_new0(balance, graph->node_count + 1);
    for (cv_id a = 0; a < graph->edge_count; a++) {
        const cv_edge *edge = &graph->edges[a];
        double cost = edge->caller == edge->callee ? 0 : cv_edge_cost(edge);
        balances[edge->caller].outflow += cost;
        balances[edge->callee].inflow += cost;
    }
    for (uint32_t i = 0; i < graph->function_count; i++) {
        const cv_node *node = &graph->nodes[graph->order[i]];
        balance *own = &balances[graph->order[i]];
        own->outflow += node->self;
        double surplus = own->inflow - own->outflow;
        if (node->cycle == CV_NONE) {
            own->outflow = MAX(own->outflow, node->total);
        } else if (fabs(surplus) > 1e-9 * own->inflow) {
            own->to_pool = MAX(surplus, 0);
            own->from_pool = MAX(-surplus, 0);
        }
    }
    return balances;
}

/* By cycle: the mean of `shares` over the cost that enters its pool, or else that leaves it. */
static double *pool_shares(const cv_graph *graph, const balance *balances, const double *shares,
                           bool entering)
{
    double *means = g_new0(double, graph->cycle_count + 1);
    g_autofree balance *pools = g_new0(balance, graph->cycle_count + 1);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i], cycle = MIN(graph->nodes[f].cycle, graph->cycle_count);
        pools[cycle].inflow += balances[f].to_pool;
        pools[cycle].outflow += balances[f].from_pool;
        means[cycle] += shares[f] * (entering ? balances[f].to_pool : balances[f].from_pool);
    }
    for (cv_id c = 0; c < graph->cycle_count; c++)
        means[c] = means[c] > 0 ? means[c] / MAX(pools[c].inflow, pools[c].outflow) : 0;
    return means;
}

/* Returns whether the share grew. */
static bool raise_share(double *share, double value)
{
    value = value > 1 - 1e-9 ? 1 : value;
    bool grew = value - *share > 1e-9;
    *share = value;
    return grew;
}

/* By function: the part of its cost that has a marked function at or above it. */
static double *shares_under_marked(const cv_graph *graph, const balance *balances,
                                   const bool *marked)
{
    g_autofree double *caller_shares = cv_flow_caller_shares(graph, NULL);
    double *under = g_new0(double, graph->node_count + 1);
    bool changed = true;
    for (unsigned pass = 0; changed && pass < MOST_PASSES; pass++) {
        g_autofree double *pools = pool_shares(graph, balances, under, true);
        changed = false;
        for (uint32_t i = 0; i < graph->function_count; i++) {
            cv_id f = graph->order[i];
            const balance *own = &balances[f];
            double share = 0;
            for (uint32_t in = graph->first_in[f]; in < graph->first_in[f + 1]; in++)
                share += caller_shares[graph->in_edges[in]] *
                         under[graph->edges[graph->in_edges[in]].caller];
            if (own->from_pool > 0)
                share = (share * own->inflow + pools[graph->nodes[f].cycle] * own->from_pool) /
                        own->outflow;
            changed |= raise_share(&under[f], marked[f] ? 1 : share);
        }
    }
    return under;
}

/* By function: the part of its total that has a marked function at or below it. */
static double *shares_over_marked(const cv_graph *graph, const balance *balances,
                                  const bool *marked)
{
    double *over = g_new0(double, graph->node_count + 1);
    bool changed = true;
    for (unsigned pass = 0; changed && pass < MOST_PASSES; pass++) {
        g_autofree double *pools = pool_shares(graph, balances, over, false);
        changed = false;
        for (uint32_t i = graph->function_count; i-- > 0;) {
            cv_id f = graph->order[i];
            const balance *own = &balances[f];
            double through = own->to_pool > 0 ? own->to_pool * pools[graph->nodes[f].cycle] : 0;
            for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++)
                if (graph->edges[a].callee != f)
                    through += cv_edge_cost(&graph->edges[a]) * over[graph->edges[a].callee];
            double share = through > 0 ? through / (own->outflow + own->to_pool) : 0;
            changed |= raise_share(&over[f], marked[f] ? 1 : share);
        }
    }
    return over;
}

/* Callers stay even if no cost passes through them, as in a profile without samples. */
static bool *find_callers(const cv_graph *graph, const bool *marked)
{
    bool *is_caller = g_memdup2(marked, graph->node_count);
    for (uint32_t i = graph->function_count; i-- > 0;) {
        cv_id f = graph->order[i];
        for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++)
            is_caller[f] |= is_caller[graph->edges[a].callee] && !isnan(graph->edges[a].total);
    }
    return is_caller;
}

static double kept_share(double under, double over, bool keep_marked)
{
    double untouched = (1 - under) * (1 - over);
    return keep_marked ? 1 - untouched : untouched;
}

static void focus_in_proportion(cv_graph *graph, const bool *marked, bool keep_marked)
{
    g_autofree balance *balances = find_balances(graph);
    g_autofree double *under = shares_under_marked(graph, balances, marked);
    g_autofree double *over = shares_over_marked(graph, balances, marked);
    g_autofree bool *is_caller = find_callers(graph, marked);
    uint32_t kept = 0;
    for (cv_id a = 0; a < graph->edge_count; a++) {
        cv_edge edge = graph->edges[a];
        double share = kept_share(under[edge.caller], over[edge.callee], keep_marked);
        edge.total *= share;
        if (!keep_marked || share > 0 || is_caller[edge.callee])
            graph->edges[kept++] = edge;
    }
    graph->edge_count = kept;
    for (uint32_t i = 0; i < graph->site_count; i++) {
        cv_site *site = &graph->sites[i];
        double below = site->callee == CV_NONE ? 0 : over[site->callee];
        site->self *= kept_share(under[site->function], 0, keep_marked);
        site->total *= kept_share(under[site->function], below, keep_marked);
    }
    for (cv_id f = 0; f < graph->node_count; f++) {
        cv_node *node = &graph->nodes[f];
        double own_share = kept_share(under[f], 0, keep_marked);
        double share = kept_share(under[f], over[f], keep_marked);
        node->self *= own_share;
        node->samples *= own_share;
        node->total *= share;
        node->estimated |= share > 0 && share < 1;
        node->present &= keep_marked ? share > 0 || is_caller[f] : under[f] < 1;
        graph->estimated |= node->present && share > 0 && share < 1;
    }
    graph->trimmed = true;
    cv_graph_link(graph);
    cv_graph_sum_cycles(graph);
}

void cv_graph_focus(cv_graph *graph, const bool *marked, bool keep_marked)
{
    if (graph->tree)
        focus_tree(graph, marked, keep_marked);
    else
        focus_in_proportion(graph, marked, keep_marked);
    cv_graph_account_for_loss(graph);
    cv_graph_cap_totals(graph);
}
