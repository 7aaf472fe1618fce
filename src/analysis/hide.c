/* --hide: folding functions into their callers. */
#include "analysis/flow.h"

static void hide_in_tree(cv_graph *graph, const bool *hidden)
{
    cv_call_tree tree = cv_graph_finest_tree(graph);
    g_autofree cv_id *moved = g_new0(cv_id, tree.count);
    cv_frame_set set = {0};
    for (cv_id b = 0; b < tree.count; b++) {
        cv_frame frame = tree.frames[b];
        cv_id parent = frame.parent == CV_NONE ? CV_NONE : moved[frame.parent];
        if (!hidden[frame.function]) {
            bool follows_hidden =
                frame.parent != CV_NONE && hidden[tree.frames[frame.parent].function];
            frame.indirect |= parent != CV_NONE && follows_hidden;
            frame.inlined &= !follows_hidden;
            moved[b] = cv_frame_set_add(&set, parent, &frame);
            continue;
        }
        moved[b] = parent;
        if (parent != CV_NONE && set.frames) {
            set.frames[parent].self += frame.self;
            set.frames[parent].samples += frame.samples;
        }
    }
    cv_graph_replace_tree(graph, &set);
}

/* Callees go first, so that cost climbs through several hidden functions in turn. */
static void charge_callers(cv_graph *graph, const bool *hidden)
{
    g_autofree uint32_t *positions = cv_graph_positions(graph);
    g_autofree double *shares = cv_flow_caller_shares(graph, positions);
    for (uint32_t i = graph->function_count; i-- > 0;) {
        cv_id f = graph->order[i];
        for (uint32_t in = graph->first_in[f]; hidden[f] && in < graph->first_in[f + 1]; in++) {
            double share = shares[graph->in_edges[in]];
            cv_node *caller = &graph->nodes[graph->edges[graph->in_edges[in]].caller];
            caller->self += share * graph->nodes[f].self;
            caller->samples += share * graph->nodes[f].samples;
        }
    }
}

static cv_edge_set connect_across(const cv_graph *graph, const bool *hidden)
{
    cv_edge_set set = cv_edge_set_copy_of(graph);
    g_autoptr(cv_flow) flow = cv_flow_create(graph, hidden, 0);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        double absorbed = 0;
        const GArray *arrivals = hidden[f] ? NULL : cv_flow_from(flow, f, &absorbed);
        for (unsigned k = 0; arrivals && k < arrivals->len; k++) {
            cv_arrival arrival = g_array_index(arrivals, cv_arrival, k);
            cv_id a = cv_edge_set_add(&set, f, arrival.function);
            cv_edge *edge = &set.edges[a];
            edge->indirect = true;
            edge->inlined = false;
            edge->total = arrival.function == f ? NAN : cv_edge_cost(edge) + arrival.cost;
        }
    }
    return set;
}

/* What a function gained goes to the lines that called the hidden ones. */
static void charge_lines(cv_graph *graph, const bool *hidden, const cv_node *before)
{
    g_autofree double *called = g_new0(double, graph->node_count);
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < graph->site_count; i++) {
            cv_site *site = &graph->sites[i];
            cv_id f = site->function;
            if (site->callee == CV_NONE || !hidden[site->callee] || !(site->total > 0))
                continue;
            if (pass == 0)
                called[f] += site->total;
            else
                site->self =
                    site->total * MIN(1, (graph->nodes[f].self - before[f].self) / called[f]);
        }
}

static void hide_in_proportion(cv_graph *graph, const bool *hidden)
{
    cv_edge_set set = connect_across(graph, hidden);
    g_autofree cv_node *before = g_memdup2(graph->nodes, graph->node_count * sizeof(cv_node));
    charge_callers(graph, hidden);
    charge_lines(graph, hidden, before);
    for (cv_id f = 0; f < graph->node_count; f++)
        graph->nodes[f].present &= !hidden[f];
    graph->trimmed = true;
    cv_graph_take_edges(graph, &set);
}

void cv_graph_hide(cv_graph *graph, const bool *marked)
{
    if (graph->tree)
        hide_in_tree(graph, marked);
    else
        hide_in_proportion(graph, marked);
    cv_graph_account_for_loss(graph);
    cv_graph_cap_totals(graph);
}
