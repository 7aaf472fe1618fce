/* A graph made plainer for drawing. */
#include "analysis/graph.h"

/* A profile that is mostly kernel is about the kernel, which is then left unfolded. */
#define MOSTLY_KERNEL 0.6

static bool is_negligible(const cv_graph *graph, cv_id f)
{
    return cv_graph_share(graph, graph->nodes[f].self) < CV_NOTABLE_START_UP &&
           !graph->nodes[f].pinned;
}

/* Without one, folding has left a node for each way into the kernel, and those say more. */
static bool has_call_inside_kernel(const cv_graph *graph)
{
    for (const cv_edge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++)
        if (graph->functions[edge->caller].flags & graph->functions[edge->callee].flags &
            CV_FUNCTION_KERNEL)
            return true;
    return false;
}

static bool should_fold_kernel(const cv_graph *const *graphs, size_t graph_count)
{
    bool has_several = false;
    for (size_t g = 0; g < graph_count; g++) {
        const cv_graph *graph = graphs[g];
        double cost = 0;
        unsigned count = 0;
        for (uint32_t i = 0; i < graph->function_count; i++) {
            cv_id f = graph->order[i];
            if (!(cv_graph_function(graph, f)->flags & CV_FUNCTION_KERNEL))
                continue;
            if (graph->nodes[f].pinned)
                return false;
            cost += graph->nodes[f].self;
            count++;
        }
        if (cv_graph_share(graph, cost) > MOSTLY_KERNEL || (count && !cv_graph_has_stacks(graph)))
            return false;
        has_several |= count > 1 && (!graph->folded || has_call_inside_kernel(graph));
    }
    return has_several;
}

/* By function: whether it is kernel code that goes into the kernel's box. */
static bool *choose_folded(const cv_graph *graph, unsigned hot_kernel)
{
    g_autofree bool *folded = g_new0(bool, graph->node_count);
    for (uint32_t i = 0; i < graph->function_count; i++)
        folded[graph->order[i]] =
            cv_graph_function(graph, graph->order[i])->flags & CV_FUNCTION_KERNEL;
    g_autofree cv_id *ranked = cv_graph_rank(graph);
    for (uint32_t i = 0; i < MIN(hot_kernel, graph->function_count); i++)
        folded[ranked[i]] = false;
    return g_steal_pointer(&folded);
}

typedef struct {
    const cv_graph *graph;
    cv_id kernel, unknown;
    const bool *folded;
    bool gathers_unrooted;
    cv_frame_set set;
} rewrite;

/* Where an old frame went, and what is known of its stack. */
typedef struct {
    cv_id frame, kernel;
    bool rooted, leads_to_entry, skipped;
} destination;

static cv_id add_group_frame(rewrite *r, cv_id parent, cv_id group)
{
    return cv_frame_set_add(
        &r->set, parent, &(cv_frame){.function = group, .location = CV_NONE, .calls = CV_UNKNOWN});
}

static void place_kernel_frame(rewrite *r, cv_frame frame, destination *to)
{
    if (to->kernel == CV_NONE)
        to->frame = to->kernel = add_group_frame(r, to->frame, r->kernel);
    if (r->folded[frame.function]) {
        r->set.frames[to->kernel].self += frame.self;
        r->set.frames[to->kernel].samples += frame.samples;
    } else {
        frame.indirect = true;
        to->frame = cv_frame_set_add(&r->set, to->frame, &frame);
    }
}

/* Above the first entry of a stack there is only start-up code, or rubbish. */
static bool is_scaffolding(const rewrite *r, const cv_frame *frame, const destination *to,
                           bool is_at_top)
{
    const char *name = cv_graph_function(r->graph, frame->function)->name;
    bool is_unnamed_start = cv_is_nameless(name) && (to->leads_to_entry || to->rooted);
    return is_at_top && (cv_graph_is_start_up(r->graph, frame->function) || is_unnamed_start) &&
           cv_graph_share(r->graph, frame->self) < CV_NOTABLE_START_UP &&
           !r->graph->nodes[frame->function].pinned;
}

static void place(rewrite *r, cv_id b, destination *all)
{
    cv_frame frame = r->graph->tree[b];
    destination from = {CV_NONE, CV_NONE, false, false, true}, *to = &all[b];
    if (frame.parent != CV_NONE)
        from = all[frame.parent];
    to->rooted = from.rooted || r->graph->nodes[frame.function].entry;
    bool starts_here = to->rooted && !from.rooted;
    to->frame = starts_here ? CV_NONE : from.frame;
    to->kernel = starts_here ? CV_NONE : from.kernel;
    to->skipped = is_scaffolding(r, &frame, to, from.skipped || starts_here);
    if (to->skipped)
        return;
    if (to->frame == CV_NONE && !to->rooted && r->gathers_unrooted)
        to->frame = add_group_frame(r, CV_NONE, r->unknown);
    if (r->folded && (cv_graph_function(r->graph, frame.function)->flags & CV_FUNCTION_KERNEL)) {
        place_kernel_frame(r, frame, to);
    } else {
        to->frame = cv_frame_set_add(&r->set, to->frame, &frame);
        to->kernel = CV_NONE;
    }
}

static void simplify_tree(cv_graph *graph, cv_id kernel, cv_id unknown, const bool *folded)
{
    g_autofree destination *all = g_new0(destination, graph->frame_count);
    for (cv_id b = graph->frame_count; b-- > 0;) {
        const cv_frame *frame = &graph->tree[b];
        const char *name = cv_graph_function(graph, frame->function)->name;
        if (frame->parent != CV_NONE && 2 * frame->total > graph->tree[frame->parent].total)
            all[frame->parent].leads_to_entry =
                all[b].leads_to_entry || cv_is_main(name) || cv_is_start_up(name);
    }
    rewrite r = {graph, kernel, unknown, folded, graph->unrooted > 0, {0}};
    for (cv_id b = 0; b < graph->frame_count; b++)
        place(&r, b, all);
    if (r.set.count)
        cv_graph_replace_tree(graph, &r.set);
}

static bool is_called(const cv_graph *graph, cv_id f)
{
    for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++) {
        cv_id caller = graph->edges[graph->in_edges[i]].caller;
        if (caller != f)
            return true;
    }
    return false;
}

/* Marks main's callers that are start-up code or have no names, and whatever calls those. */
static void mark_start_up(const cv_graph *graph, cv_id main_function, bool *marked)
{
    g_autofree cv_id *queue = g_new(cv_id, graph->node_count + 1);
    queue[0] = main_function;
    for (uint32_t i = 0, length = 1; i < length; i++)
        for (uint32_t in = graph->first_in[queue[i]]; in < graph->first_in[queue[i] + 1]; in++) {
            cv_id caller = graph->edges[graph->in_edges[in]].caller;
            const char *name = cv_graph_function(graph, caller)->name;
            if (!marked[caller] && caller != main_function &&
                ((i > 0 && graph->nodes[caller].cycle == CV_NONE) || cv_is_start_up(name) ||
                 cv_is_nameless(name)) &&
                is_negligible(graph, caller)) {
                marked[caller] = true;
                queue[length++] = caller;
            }
        }
}

/* gprof's "spontaneous" functions: library code and callbacks, which have time but no calls. */
static void list_uncalled(const cv_graph *graph, cv_id main_function, const bool *start_up,
                          GArray *uncalled)
{
    g_autofree uint32_t *positions = cv_graph_positions(graph);
    g_autofree bool *leads_to_main = g_new0(bool, graph->node_count);
    leads_to_main[main_function] = true;
    for (uint32_t i = positions[main_function]; i-- > 0;)
        for (cv_id a = graph->first_out[graph->order[i]]; a < graph->first_out[graph->order[i] + 1];
             a++)
            leads_to_main[graph->order[i]] |= leads_to_main[graph->edges[a].callee];
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        if (!leads_to_main[f] && !start_up[f] && graph->nodes[f].total != 0 && !is_called(graph, f))
            g_array_append_val(uncalled, f);
    }
}

static void gather_uncalled(cv_graph *graph, const GArray *uncalled)
{
    cv_id unknown = cv_graph_unknown_node(graph);
    graph->edges = g_renew(cv_edge, graph->edges, graph->edge_count + uncalled->len);
    for (unsigned i = 0; i < uncalled->len; i++) {
        cv_id f = g_array_index(uncalled, cv_id, i);
        graph->edges[graph->edge_count++] = (cv_edge){
            .caller = unknown, .callee = f, .count = CV_UNKNOWN, .total = graph->nodes[f].total};
        graph->nodes[unknown].total += graph->nodes[f].total;
    }
    graph->nodes[unknown].present = true;
    graph->order = g_renew(cv_id, graph->order, graph->function_count + 1);
    memmove(graph->order + 1, graph->order, graph->function_count++ * sizeof(cv_id));
    graph->order[0] = unknown;
    graph->trimmed = true;
    cv_graph_link(graph);
}

static cv_graph *simplify_edges(const cv_graph *graph)
{
    if (!graph->edge_count)
        return NULL;
    cv_id main_function = cv_graph_find_main(graph);
    g_autofree bool *start_up = g_new0(bool, graph->node_count);
    for (cv_id f = 0; f < graph->node_count; f++)
        start_up[f] = graph->nodes[f].start_up;
    if (main_function != CV_NONE)
        mark_start_up(graph, main_function, start_up);
    g_autoptr(GArray) uncalled = g_array_new(false, false, sizeof(cv_id));
    if (main_function != CV_NONE && graph->metric->totals == CV_TOTALS_FROM_COUNTS &&
        !graph->filtered && !graph->grain.lines)
        list_uncalled(graph, main_function, start_up, uncalled);
    if (!uncalled->len && !memchr(start_up, true, graph->node_count))
        return NULL;
    cv_graph *plain = cv_graph_copy_without_lines(graph);
    if (uncalled->len)
        gather_uncalled(plain, uncalled);
    cv_graph_trim(plain, start_up);
    return plain;
}

static cv_graph *simplify(const cv_graph *graph, bool folds_kernel, unsigned hot_kernel)
{
    if (!graph->tree)
        return simplify_edges(graph);
    if (graph->trimmed)
        return NULL;
    g_autofree bool *folded = folds_kernel ? choose_folded(graph, hot_kernel) : NULL;
    cv_graph *plain = cv_graph_copy_without_lines(graph);
    simplify_tree(plain, cv_graph_kernel_node(graph), cv_graph_unknown_node(graph), folded);
    return plain;
}

cv_graph *cv_graph_simplify(const cv_graph *graph, unsigned hot_kernel)
{
    return simplify(graph, should_fold_kernel(&graph, 1), hot_kernel);
}

GPtrArray *cv_graphs_simplify_alike(const cv_graph *const *graphs, size_t count)
{
    GPtrArray *plain = g_ptr_array_new_with_free_func((GDestroyNotify)cv_graph_destroy);
    bool folds_kernel = should_fold_kernel(graphs, count);
    /* Their hottest kernel functions may differ, so none stays outside the kernel's node. */
    for (size_t g = 0; g < count; g++) {
        cv_graph *changed = simplify(graphs[g], folds_kernel, 0);
        g_ptr_array_add(plain, changed ? changed : cv_graph_copy_without_lines(graphs[g]));
    }
    return plain;
}
