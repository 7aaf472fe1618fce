/* Exact totals from the call tree. */
#include "analysis/graph.h"

cv_id cv_frame_set_add(cv_frame_set *set, cv_id parent, const cv_frame *like)
{
    cv_index_search search = cv_index_start(
        &set->index, cv_hash_numbers((uint64_t)like->location << 32 | parent, like->function));
    for (cv_id id; (id = cv_index_next(&set->index, &search)) != CV_NONE;) {
        cv_frame *frame = &set->frames[id];
        if (frame->parent != parent || frame->function != like->function ||
            frame->location != like->location)
            continue;
        frame->self += like->self;
        frame->total += like->total;
        frame->samples += like->samples;
        frame->calls = cv_count_add(frame->calls, like->calls);
        frame->indirect |= like->indirect;
        frame->inlined &= like->inlined;
        return id;
    }
    set->frames = cv_array_grow(set->frames, set->count, sizeof(cv_frame));
    set->frames[set->count] = *like;
    set->frames[set->count].parent = parent;
    cv_index_insert(&set->index, &search, set->count);
    return set->count++;
}

cv_call_tree cv_graph_finest_tree(const cv_graph *graph)
{
    return graph->tree_by_line.frames ? graph->tree_by_line : cv_graph_tree(graph);
}

static cv_frame_set join_lines(cv_call_tree tree)
{
    cv_frame_set set = {0};
    g_autofree cv_id *moved = g_new0(cv_id, tree.count + 1);
    for (cv_id b = 0; b < tree.count; b++) {
        cv_frame frame = tree.frames[b];
        frame.location = CV_NONE;
        moved[b] =
            cv_frame_set_add(&set, frame.parent == CV_NONE ? CV_NONE : moved[frame.parent], &frame);
    }
    return set;
}

void cv_graph_take_tree(cv_graph *graph, cv_frame_set *set)
{
    g_free(graph->tree);
    g_free(graph->tree_by_line.frames);
    graph->tree_by_line = (cv_call_tree){0};
    cv_index_finish(&set->index);
    if (set->count && set->frames[0].location != CV_NONE) {
        graph->tree_by_line = (cv_call_tree){set->frames, set->count};
        *set = join_lines(graph->tree_by_line);
        cv_index_finish(&set->index);
    }
    graph->tree = g_steal_pointer(&set->frames);
    graph->frame_count = set->count;
}

void cv_tree_sum_once(cv_call_tree tree, const cv_id *keys, uint32_t key_count, double *sums)
{
    /* Number the frames depth first: a subtree is then one range of places. */
    uint32_t count = tree.count;
    g_autofree uint32_t *sizes = g_new0(uint32_t, count + 1);
    g_autofree uint32_t *next_place = g_new0(uint32_t, count + 1);
    g_autofree cv_id *by_place = g_new0(cv_id, count + 1);
    g_autofree uint32_t *covered_to = g_new0(uint32_t, key_count + 1);
    for (cv_id b = count; b-- > 0;)
        sizes[MIN(tree.frames[b].parent, count)] += ++sizes[b];
    for (cv_id b = 0; b < count; b++) {
        uint32_t *place = &next_place[MIN(tree.frames[b].parent, count)];
        by_place[*place] = b;
        next_place[b] = *place + 1;
        *place += sizes[b];
    }
    for (uint32_t place = 0; place < count; place++) {
        cv_id b = by_place[place], key = keys[b];
        if (key != CV_NONE && place >= covered_to[key]) {
            sums[key] += tree.frames[b].total;
            covered_to[key] = place + sizes[b];
        }
    }
}

static void sum_subtrees(cv_call_tree tree)
{
    for (cv_id b = 0; b < tree.count; b++)
        tree.frames[b].total = tree.frames[b].self;
    for (cv_id b = tree.count; b-- > 0;)
        if (tree.frames[b].parent != CV_NONE)
            tree.frames[tree.frames[b].parent].total += tree.frames[b].total;
}

/* The nearest frame of `function` from `frame` up, if `most` of them are close by; or CV_NONE. */
static cv_id find_last_level(const cv_frame_set *set, cv_id frame, cv_id function, unsigned most)
{
    enum { LONGEST_CYCLE = 4 };
    cv_id nearest = CV_NONE;
    unsigned levels = 0;
    for (unsigned up = 0; frame != CV_NONE && set->frames && up < most * LONGEST_CYCLE; up++) {
        if (set->frames[frame].function == function && !levels++)
            nearest = frame;
        frame = set->frames[frame].parent;
    }
    return levels >= most ? nearest : CV_NONE;
}

cv_call_tree cv_graph_limit_recursion(const cv_graph *graph, unsigned most, bool **is_deeper)
{
    cv_frame_set set = {0};
    g_autofree cv_id *moved = cv_ids_create(graph->frame_count);
    *is_deeper = g_new0(bool, graph->frame_count + 1);
    for (cv_id b = 0; b < graph->frame_count; b++) {
        const cv_frame *frame = &graph->tree[b];
        cv_id parent = moved[MIN(frame->parent, graph->frame_count)];
        cv_id last = find_last_level(&set, parent, frame->function, most);
        /* Its cost leaves the frames on the way up. Totals are not summed afresh, as a trimmed
         * tree's hold more than is left under them. */
        for (cv_id above = last == CV_NONE ? parent : set.frames[last].parent; parent != above;
             parent = set.frames[parent].parent)
            set.frames[parent].total = MAX(set.frames[parent].total - frame->total, 0);
        moved[b] = cv_frame_set_add(&set, parent, frame);
        (*is_deeper)[moved[b]] |= last != CV_NONE;
    }
    cv_index_finish(&set.index);
    return (cv_call_tree){set.frames, set.count};
}

static void add_to_nodes(cv_graph *graph, cv_id *keys)
{
    for (cv_id b = 0; b < graph->frame_count; b++) {
        const cv_frame *frame = &graph->tree[b];
        cv_node *node = &graph->nodes[frame->function];
        node->present = true;
        node->self += frame->self;
        node->samples += frame->samples;
        node->calls = cv_count_add(node->calls, frame->calls);
        node->outermost += frame->parent == CV_NONE ? frame->total : 0;
        keys[b] = frame->function;
    }
    g_autofree double *totals = g_new0(double, graph->node_count + 1);
    cv_tree_sum_once(cv_graph_tree(graph), keys, graph->node_count, totals);
    for (cv_id f = 0; f < graph->node_count; f++)
        graph->nodes[f].total += totals[f];
}

static void add_to_edges(cv_graph *graph, cv_id *keys)
{
    cv_edge_set set = cv_edge_set_copy_of(graph);
    for (cv_id b = 0; b < graph->frame_count; b++) {
        const cv_frame *frame = &graph->tree[b];
        keys[b] = CV_NONE;
        if (frame->parent == CV_NONE)
            continue;
        uint32_t known = set.count;
        keys[b] =
            cv_edge_set_join(&set, &(cv_edge){graph->tree[frame->parent].function, frame->function,
                                              frame->calls, NAN, frame->indirect, frame->inlined});
        if (keys[b] == known)
            set.edges[known].total = 0;
    }
    g_autofree double *totals = g_new0(double, set.count + 1);
    cv_tree_sum_once(cv_graph_tree(graph), keys, set.count, totals);
    for (cv_id a = 0; a < set.count; a++)
        if (totals[a] > 0)
            set.edges[a].total = cv_edge_cost(&set.edges[a]) + totals[a];
    cv_graph_take_edges(graph, &set);
}

static void measure_cycles(cv_graph *graph, cv_id *keys)
{
    if (!graph->cycle_count)
        return;
    for (cv_id b = 0; b < graph->frame_count; b++)
        keys[b] = graph->nodes[graph->tree[b].function].cycle;
    g_autofree double *totals = g_new0(double, graph->cycle_count);
    cv_tree_sum_once(cv_graph_tree(graph), keys, graph->cycle_count, totals);
    for (cv_id c = 0; c < graph->cycle_count; c++)
        graph->cycles[c].total = totals[c];
}

void cv_graph_add_tree_totals(cv_graph *graph)
{
    g_autofree cv_id *keys = g_new0(cv_id, graph->frame_count + 1);
    sum_subtrees(cv_graph_tree(graph));
    sum_subtrees(graph->tree_by_line);
    add_to_nodes(graph, keys);
    add_to_edges(graph, keys);
    measure_cycles(graph, keys);
}

/* They are counted beside sampled stacks, or a tracer took them out of its tree to stay bounded. */
void cv_graph_keep_calls_beside_tree(cv_graph *graph)
{
    const cv_frame *old_tree = graph->tree;
    cv_edge_set set = cv_edge_set_copy_of(graph);
    for (cv_id b = 0; b < graph->frame_count; b++) {
        const cv_frame *frame = &old_tree[b];
        if (frame->parent == CV_NONE || frame->calls == CV_UNKNOWN)
            continue;
        cv_id a = cv_edge_set_add(&set, old_tree[frame->parent].function, frame->function);
        set.edges[a].count -=
            set.edges[a].count == CV_UNKNOWN ? 0 : MIN(set.edges[a].count, frame->calls);
    }
    graph->edge_count = 0;
    for (cv_id a = 0; a < set.count; a++) {
        cv_edge edge = set.edges[a];
        if (edge.count != CV_UNKNOWN && edge.count > 0)
            graph->edges[graph->edge_count++] =
                (cv_edge){.caller = edge.caller,
                          .callee = edge.callee,
                          .count = edge.count,
                          .total = graph->metric->sampled ? 0 : NAN};
    }
    cv_edge_set_finish(&set);
}

bool *cv_graph_list_unsampled(const cv_graph *graph, const bool *marks, bool wanted)
{
    bool *unsampled = g_new0(bool, graph->node_count + 1);
    for (uint32_t i = 0; graph->metric->sampled && i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        unsampled[f] =
            graph->nodes[f].total == 0 && graph->nodes[f].calls != CV_UNKNOWN && marks[f] == wanted;
    }
    return unsampled;
}

void cv_graph_replace_tree(cv_graph *graph, cv_frame_set *set)
{
    cv_graph_replace_tree_keeping(graph, set, NULL);
}

void cv_graph_replace_tree_keeping(cv_graph *graph, cv_frame_set *set, const bool *kept)
{
    cv_graph_keep_calls_beside_tree(graph);
    cv_graph_take_tree(graph, set);
    for (cv_id f = 0; f < graph->node_count; f++) {
        cv_node *node = &graph->nodes[f];
        *node = (cv_node){.calls = CV_UNKNOWN,
                          .cycle = CV_NONE,
                          .entry = node->entry,
                          .pinned = node->pinned,
                          .chosen = node->chosen,
                          .present = kept && kept[f],
                          .library = node->library,
                          .start_up = node->start_up};
    }
    for (cv_id a = 0; a < graph->edge_count; a++) {
        cv_node *callee = &graph->nodes[graph->edges[a].callee];
        callee->calls = cv_count_add(callee->calls, graph->edges[a].count);
    }
    cv_graph_add_tree_totals(graph);
    cv_graph_cap_totals(graph);
}
