/* Several nodes as one: a function's aliases, or the functions of a module, file or scope. */
#include "analysis/graph.h"
#include "callviz/names.h"

static void merge_marks(cv_graph *graph, const cv_id *into)
{
    for (uint32_t i = 0; i < graph->function_count; i++) {
        const cv_node *node = &graph->nodes[graph->order[i]];
        graph->nodes[into[graph->order[i]]].pinned |= node->pinned;
        graph->nodes[into[graph->order[i]]].chosen |= node->chosen;
    }
    for (cv_site *site = graph->sites; site && site < graph->sites + graph->site_count; site++) {
        site->function = into[site->function];
        site->callee = site->callee == CV_NONE ? CV_NONE : into[site->callee];
    }
}

static cv_frame_set merge_frames(const cv_graph *graph, const cv_id *into)
{
    cv_call_tree tree = cv_graph_finest_tree(graph);
    g_autofree cv_id *moved = cv_ids_create(tree.count);
    cv_frame_set set = {0};
    for (cv_id b = 0; b < tree.count; b++) {
        cv_frame frame = tree.frames[b];
        cv_id parent = moved[MIN(frame.parent, tree.count)];
        bool has_moved =
            into[frame.function] != frame.function ||
            (parent != CV_NONE && tree.frames[frame.parent].function != frame.function);
        frame.function = into[frame.function];
        if (parent != CV_NONE && set.frames && has_moved &&
            set.frames[parent].function == frame.function) {
            moved[b] = parent;
            set.frames[parent].self += frame.self;
            set.frames[parent].samples += frame.samples;
        } else {
            moved[b] = cv_frame_set_add(&set, parent, &frame);
        }
    }
    return set;
}

/* Only calls from outside a merged node are left, and counted. */
static cv_edge_set merge_edges(cv_graph *graph, const cv_id *into, const bool *is_merged)
{
    cv_edge_set set = cv_edge_set_sized_for(graph);
    for (cv_id a = 0; a < graph->edge_count; a++) {
        cv_edge edge = graph->edges[a];
        edge.caller = into[edge.caller];
        edge.callee = into[edge.callee];
        if (edge.caller != edge.callee || !is_merged[edge.caller])
            cv_edge_set_join(&set, &edge);
    }
    return set;
}

static void count_calls(cv_graph *graph, const bool *is_merged)
{
    for (cv_id f = 0; f < graph->node_count; f++) {
        if (!is_merged[f])
            continue;
        graph->nodes[f].calls = CV_UNKNOWN;
        for (uint32_t in = graph->first_in[f]; in < graph->first_in[f + 1]; in++)
            graph->nodes[f].calls =
                cv_count_add(graph->nodes[f].calls, graph->edges[graph->in_edges[in]].count);
    }
}

static void merge_with_stacks(cv_graph *graph, const cv_id *into, const bool *is_merged)
{
    g_autofree cv_node *before = g_memdup2(graph->nodes, graph->node_count * sizeof(cv_node));
    g_autofree bool *kept = g_new0(bool, graph->node_count);
    for (uint32_t i = 0; i < graph->function_count; i++)
        kept[into[graph->order[i]]] = true;
    cv_frame_set frames = merge_frames(graph, into);
    cv_graph_keep_calls_beside_tree(graph);
    cv_edge_set edges = merge_edges(graph, into, is_merged);
    g_free(graph->edges);
    graph->edges = edges.edges;
    graph->edge_count = edges.count;
    cv_index_finish(&edges.index);
    graph->frame_count = 0;
    cv_graph_replace_tree_keeping(graph, &frames, kept);
    for (cv_id f = 0; f < graph->node_count; f++)
        if (!is_merged[f])
            graph->nodes[f].calls = before[f].calls;
}

/* A merged node costs at least as much as any member, and at most its own cost and its calls',
 * which count twice what comes back into it. Only in a cycle do the two leave room for doubt. */
static void total_merged(cv_graph *graph, cv_id f)
{
    cv_node *node = &graph->nodes[f];
    double least = MAX(node->total, node->self), most = cv_own_and_called(graph, f, true);
    if (node->cycle != CV_NONE) {
        most = MIN(most, MIN(graph->cycles[node->cycle].total, graph->total));
        node->estimated |= most > least * (1 + 1e-9);
        node->uncertain |= most - least > CV_FAR_OFF * graph->total;
    }
    node->total = MAX(least, most);
    node->uncertain &= node->total - node->self > CV_FAR_OFF * graph->total;
}

static void merge_without_stacks(cv_graph *graph, const cv_id *into, const bool *is_merged)
{
    if (graph->tree) {
        cv_frame_set frames = merge_frames(graph, into);
        cv_graph_take_tree(graph, &frames);
    }
    cv_edge_set edges = merge_edges(graph, into, is_merged);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_node *node = &graph->nodes[graph->order[i]], *sum = &graph->nodes[into[graph->order[i]]];
        if (node == sum)
            continue;
        sum->self += node->self;
        sum->samples += node->samples;
        sum->outermost += node->outermost;
        sum->total = MAX(sum->total, node->total);
        sum->estimated |= node->estimated;
        sum->uncertain |= node->uncertain && node->total > CV_FAR_OFF * graph->total;
        sum->calls_itself = node->present = false;
        sum->present = true;
    }
    cv_graph_relink(graph, &edges);
    count_calls(graph, is_merged);
    for (cv_id f = 0; f < graph->node_count; f++)
        if (is_merged[f])
            total_merged(graph, f);
    cv_graph_cap_totals(graph);
}

void cv_graph_merge(cv_graph *graph, const cv_id *into)
{
    g_autofree bool *is_merged = g_new0(bool, graph->node_count);
    for (uint32_t i = 0; i < graph->function_count; i++)
        is_merged[into[graph->order[i]]] |= into[graph->order[i]] != graph->order[i];
    merge_marks(graph, into);
    if (cv_graph_has_stacks(graph))
        merge_with_stacks(graph, into, is_merged);
    else
        merge_without_stacks(graph, into, is_merged);
}
