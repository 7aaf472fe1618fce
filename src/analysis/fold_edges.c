/* Folding without stacks. A library function's cost is shared among its callers in proportion: a
 * part was called by the user's code and is kept, a part has none of it above and stays as it is,
 * and the rest goes up into the library functions that called it. */
#include "analysis/flow.h"
#include "analysis/fold.h"

/* By node. */
typedef struct {
    double entered, unfolded; /* the first two parts, from 0 to 1 */
    double self, samples;     /* with all that would be folded into it */
    double entered_total;
    uint64_t calls;
    bool stays;
} portion;

typedef struct {
    cv_graph *graph;
    portion *portions;
    double *shares; /* by edge: its part of its callee */
    bool *inside;   /* by node: a call to it from the library is folded */
} folding;

static bool is_callback(const cv_graph *graph, const cv_edge *edge)
{
    return graph->nodes[edge->caller].library && !graph->nodes[edge->callee].library;
}

/* Python's exec runs the script, and also each module that the script imports. The call that
 * nothing accounts for is the first, and so it made the heaviest call into the user's code. Such
 * calls are taken out of the graph, since no import has a share in them. */
static GArray *take_launches(cv_graph *graph)
{
    GArray *launches = g_array_new(false, false, sizeof(cv_edge));
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        cv_edge *heaviest = NULL;
        if (!graph->nodes[f].library || graph->first_in[f] == graph->first_in[f + 1])
            continue;
        for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++)
            if (is_callback(graph, &graph->edges[a]) &&
                graph->edges[a].total > (heaviest ? heaviest->total : 0))
                heaviest = &graph->edges[a];
        if (!heaviest || (double)heaviest->count > cv_unattributed_calls(graph, f))
            continue;
        g_array_append_val(launches, *heaviest);
        graph->nodes[f].total -= MIN(heaviest->total, graph->nodes[f].total);
        heaviest->total = 0;
        heaviest->count = 0;
    }
    return launches;
}

/* A cycle that passes through the user's code says nothing of who is above whom in the library. */
static void order_without_callbacks(cv_graph *graph)
{
    if (!graph->cycle_count)
        return;
    g_autoptr(cv_graph) copy = cv_graph_copy_without_lines(graph);
    copy->edge_count = 0;
    for (cv_id a = 0; a < graph->edge_count; a++)
        if (!is_callback(graph, &graph->edges[a]))
            copy->edges[copy->edge_count++] = graph->edges[a];
    copy->trimmed = false;
    cv_graph_link(copy);
    cv_graph_order_cycles_by_cost(copy);
    memcpy(graph->order, copy->order, graph->function_count * sizeof(cv_id));
}

/* Where every call has its edge, what the edges' costs lack is only rounding; but a measured total
 * may be far above them, as that of clone, where each new thread starts without a call. */
static double settle_shares(folding *w, cv_id f)
{
    const cv_graph *graph = w->graph;
    double sum = 0;
    for (uint32_t in = graph->first_in[f]; in < graph->first_in[f + 1]; in++)
        sum += w->shares[graph->in_edges[in]];
    const cv_node *node = &graph->nodes[f];
    bool is_accounted = node->calls != CV_UNKNOWN && cv_unattributed_calls(graph, f) == 0 &&
                        (sum > 0.9 || node->estimated || node->cycle != CV_NONE);
    if (sum == 0 || (sum < 1 - 1e-6 && !is_accounted))
        return 1 - sum;
    for (uint32_t in = graph->first_in[f]; in < graph->first_in[f + 1]; in++)
        w->shares[graph->in_edges[in]] /= sum;
    return 0;
}

static void apportion(folding *w, cv_id f, bool is_root)
{
    const cv_graph *graph = w->graph;
    const cv_node *node = &graph->nodes[f];
    portion *own = &w->portions[f];
    *own = (portion){.unfolded = settle_shares(w, f),
                     .self = node->self,
                     .samples = node->samples,
                     .calls = CV_UNKNOWN,
                     .stays = node->pinned};
    for (uint32_t in = graph->first_in[f]; in < graph->first_in[f + 1]; in++) {
        const cv_edge *edge = &graph->edges[graph->in_edges[in]];
        double share = w->shares[graph->in_edges[in]];
        double unfolded = w->portions[edge->caller].unfolded;
        own->unfolded += share * unfolded;
        if (graph->nodes[edge->caller].library && w->inside[f])
            continue;
        own->entered += share * (1 - unfolded);
        own->entered_total += cv_edge_cost(edge);
        own->calls = cv_count_add(own->calls, edge->count);
        own->stays = true;
    }
    if (is_root) {
        own->unfolded = 1;
        own->entered = 0;
    }
    own->stays |= own->unfolded > 0;
}

static void gather_cost(folding *w)
{
    const cv_graph *graph = w->graph;
    for (uint32_t i = graph->function_count; i-- > 0;) {
        cv_id f = graph->order[i];
        for (uint32_t in = graph->first_in[f]; w->inside[f] && in < graph->first_in[f + 1]; in++) {
            portion *caller = &w->portions[graph->edges[graph->in_edges[in]].caller];
            caller->self += w->shares[graph->in_edges[in]] * w->portions[f].self;
            caller->samples += w->shares[graph->in_edges[in]] * w->portions[f].samples;
        }
    }
}

static cv_edge_set scale_edges(const folding *w)
{
    const cv_graph *graph = w->graph;
    cv_edge_set set = cv_edge_set_sized_for(graph);
    for (cv_id a = 0; a < graph->edge_count; a++) {
        cv_edge edge = graph->edges[a];
        const portion *caller = &w->portions[edge.caller];
        double part = !graph->nodes[edge.caller].library ? 1
                      : w->inside[edge.callee]           ? caller->unfolded
                                                         : caller->unfolded + caller->entered;
        if (part == 0 || (is_callback(graph, &edge) && !cv_edge_was_taken(&edge)))
            continue;
        edge.total *= part;
        edge.count = part > 1 - 1e-9 ? edge.count : CV_UNKNOWN;
        cv_edge_set_join(&set, &edge);
    }
    return set;
}

/* Where all the library's calls to a function come to hang from one node, they keep their count. */
static void count_callbacks(const folding *w, cv_edge_set *set)
{
    const cv_graph *graph = w->graph;
    g_autofree cv_id *only_edge = cv_ids_create(graph->node_count);
    g_autofree uint32_t *edge_counts = g_new0(uint32_t, graph->node_count);
    for (cv_id a = 0; a < set->count; a++)
        if (graph->nodes[set->edges[a].caller].library && !w->inside[set->edges[a].callee]) {
            only_edge[set->edges[a].callee] = a;
            edge_counts[set->edges[a].callee]++;
        }
    for (cv_id f = 0; f < graph->node_count && set->edges; f++) {
        uint64_t count = CV_UNKNOWN;
        for (uint32_t in = graph->first_in[f]; edge_counts[f] == 1 && in < graph->first_in[f + 1];
             in++) {
            const cv_edge *edge = &graph->edges[graph->in_edges[in]];
            if (graph->nodes[edge->caller].library)
                set->edges[only_edge[f]].count = count = cv_count_add(count, edge->count);
        }
    }
}

static void rewrite_nodes(const folding *w)
{
    cv_graph *graph = w->graph;
    g_autofree double *gained = g_new0(double, graph->node_count);
    for (cv_site *site = graph->sites; site && site < graph->sites + graph->site_count; site++)
        if (graph->nodes[site->function].library) {
            const portion *own = &w->portions[site->function];
            site->self *= own->entered + own->unfolded;
            site->total *= own->entered + own->unfolded;
        }
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_node *node = &graph->nodes[graph->order[i]];
        const portion *own = &w->portions[graph->order[i]];
        if (!node->library)
            continue;
        gained[graph->order[i]] = own->entered * (own->self - node->self);
        node->present = own->stays;
        node->self = own->entered * own->self + own->unfolded * node->self;
        node->samples = own->entered * own->samples + own->unfolded * node->samples;
        if (own->unfolded + own->entered < 1 - 1e-9) {
            node->total = MIN(node->total, own->entered_total + own->unfolded * node->total);
            node->calls = own->unfolded > 0 ? CV_UNKNOWN : own->calls;
        } else if (node->calls_itself && own->unfolded == 0) {
            node->calls = own->calls;
        }
        node->calls_itself = false;
    }
    cv_graph_charge_lines(graph, w->inside, gained);
}

static void mark_start_up(const folding *w)
{
    cv_graph *graph = w->graph;
    for (uint32_t i = graph->function_count; i-- > 0;) {
        cv_id f = graph->order[i];
        if (!graph->nodes[f].library || w->portions[f].entered > 0 || w->portions[f].unfolded == 0)
            continue;
        for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++) {
            const cv_node *callee = &graph->nodes[graph->edges[a].callee];
            graph->nodes[f].start_up |= !callee->library || callee->start_up;
        }
    }
}

static void restore_launches(cv_graph *graph, const GArray *launches, cv_edge_set *set)
{
    for (unsigned i = 0; i < launches->len; i++) {
        const cv_edge *launch = &g_array_index(launches, cv_edge, i);
        cv_node *node = &graph->nodes[launch->caller];
        cv_edge_set_join(set, launch);
        node->start_up = !node->present || node->start_up;
        if (!node->present)
            *node = (cv_node){
                .calls = launch->count, .present = true, .library = true, .start_up = true};
        node->total += launch->total;
    }
}

static bool has_call_inside_library(const cv_graph *graph, const bool *inside)
{
    for (const cv_edge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++)
        if (graph->nodes[edge->caller].library && inside[edge->callee])
            return true;
    return false;
}

void cv_graph_fold_in_proportion(cv_graph *graph, const bool *roots)
{
    g_autofree bool *inside = g_new0(bool, graph->node_count);
    for (cv_id f = 0; f < graph->node_count; f++)
        inside[f] = graph->nodes[f].library && !graph->nodes[f].pinned;
    if (!has_call_inside_library(graph, inside))
        return;
    g_autoptr(GArray) launches = take_launches(graph);
    order_without_callbacks(graph);
    g_autofree uint32_t *positions = cv_graph_positions(graph);
    g_autofree double *shares = cv_flow_caller_shares(graph, positions);
    g_autofree portion *portions = g_new0(portion, graph->node_count);
    folding w = {graph, portions, shares, inside};
    for (uint32_t i = 0; i < graph->function_count; i++)
        if (graph->nodes[graph->order[i]].library)
            apportion(&w, graph->order[i], roots[graph->order[i]]);
    gather_cost(&w);
    mark_start_up(&w);

    g_autofree double *entered = g_new0(double, graph->node_count);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        entered[f] = portions[f].entered;
        graph->folded |= graph->nodes[f].library && entered[f] + portions[f].unfolded < 1 - 1e-9;
    }
    cv_edge_set set = scale_edges(&w);
    cv_graph_connect_across(graph, inside, entered, &set);
    count_callbacks(&w, &set);
    rewrite_nodes(&w);
    restore_launches(graph, launches, &set);
    graph->folded |= set.count != graph->edge_count;
    cv_graph_relink(graph, &set);
    cv_graph_cap_totals(graph);
}
