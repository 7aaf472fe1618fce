/* --hide: folding functions into their callers. */
#include "analysis/flow.h"

static void hide_in_tree(cv_graph *graph, const bool *hidden)
{
    g_autofree cv_id *moved = g_new0(cv_id, graph->branch_count);
    cv_branch_set set = {0};
    for (cv_id b = 0; b < graph->branch_count; b++) {
        cv_branch branch = graph->tree[b];
        cv_id parent = branch.parent == CV_NONE ? CV_NONE : moved[branch.parent];
        if (!hidden[branch.function]) {
            branch.indirect |= parent != CV_NONE && hidden[graph->tree[branch.parent].function];
            moved[b] = cv_branch_set_add(&set, parent, &branch);
            continue;
        }
        moved[b] = parent;
        if (parent != CV_NONE && set.branches) {
            set.branches[parent].self += branch.self;
            set.branches[parent].samples += branch.samples;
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
            double share = shares[graph->in_arcs[in]];
            cv_vertex *caller = &graph->vertices[graph->arcs[graph->in_arcs[in]].caller];
            caller->self += share * graph->vertices[f].self;
            caller->samples += share * graph->vertices[f].samples;
        }
    }
}

static cv_arc_set connect_across(const cv_graph *graph, const bool *hidden)
{
    cv_arc_set set = cv_arc_set_copy_of(graph);
    g_autoptr(cv_flow) flow = cv_flow_create(graph, hidden, 0);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        double absorbed = 0;
        const GArray *arrivals = hidden[f] ? NULL : cv_flow_from(flow, f, &absorbed);
        for (unsigned k = 0; arrivals && k < arrivals->len; k++) {
            cv_arrival arrival = g_array_index(arrivals, cv_arrival, k);
            cv_id a = cv_arc_set_add(&set, f, arrival.function);
            cv_arc *arc = &set.arcs[a];
            arc->indirect = true;
            arc->total = arrival.function == f ? NAN : cv_arc_cost(arc) + arrival.cost;
        }
    }
    return set;
}

static void hide_in_proportion(cv_graph *graph, const bool *hidden)
{
    cv_arc_set set = connect_across(graph, hidden);
    charge_callers(graph, hidden);
    for (cv_id f = 0; f < graph->vertex_count; f++)
        graph->vertices[f].present &= !hidden[f];
    graph->trimmed = true;
    cv_graph_take_arcs(graph, &set);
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
