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
    g_autofree bool *unsampled = cv_graph_list_unsampled(graph, hidden, false);
    cv_graph_replace_tree_keeping(graph, &set, unsampled);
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

static void hide_in_proportion(cv_graph *graph, const bool *hidden)
{
    g_autofree double *whole = g_new0(double, graph->node_count);
    g_autofree double *gained = g_new0(double, graph->node_count);
    for (cv_id f = 0; f < graph->node_count; f++) {
        whole[f] = !hidden[f];
        gained[f] = -graph->nodes[f].self;
    }
    cv_edge_set set = cv_edge_set_copy_of(graph);
    cv_graph_connect_across(graph, hidden, whole, &set);
    charge_callers(graph, hidden);
    for (cv_id f = 0; f < graph->node_count; f++)
        gained[f] += graph->nodes[f].self;
    cv_graph_charge_lines(graph, hidden, gained);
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
