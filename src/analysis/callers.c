/* The ways by which cost reaches a function, from the bottom up. */
#include "analysis/flow.h"

/* A smaller part of an estimate says nothing. */
#define SLIGHT 0.005

double cv_graph_cost_without_caller(const cv_graph *graph, cv_id f)
{
    const cv_node *node = &graph->nodes[f];
    const cv_function *function = cv_graph_function(graph, f);
    /* Groups have lost the start-up code's calls, so any may be where stacks rightly start. */
    if (node->entry || cv_graph_is_start_up(graph, f) || cv_is_main(function->name) ||
        (function->flags & CV_FUNCTION_GROUP))
        return 0;
    if (cv_graph_has_stacks(graph))
        return node->outermost;
    double rest = node->total;
    for (uint32_t in = graph->first_in[f]; in < graph->first_in[f + 1]; in++)
        if (graph->edges[graph->in_edges[in]].caller != f)
            rest -= cv_edge_cost(&graph->edges[graph->in_edges[in]]);
    bool is_accounted = (node->estimated || node->cycle != CV_NONE) && node->calls != CV_UNKNOWN &&
                        node->calls > 0 && cv_unattributed_calls(graph, f) == 0;
    return !is_accounted && rest > 1e-6 * node->total ? rest : 0;
}

static bool is_on_path(const cv_call_path *path, cv_id f)
{
    for (uint32_t i = 0; i < path->length; i++)
        if (path->callers[i] == f)
            return true;
    return false;
}

/* A recursion's further levels would only split one path into many. */
static cv_call_path climb_stack(const cv_graph *graph, cv_call_tree tree, cv_id b)
{
    cv_call_path path = {.line_holder = CV_NONE};
    for (unsigned steps = 0; (b = tree.frames[b].parent) != CV_NONE; steps++) {
        const cv_frame *frame = &tree.frames[b];
        if (cv_graph_is_start_up(graph, frame->function))
            break;
        bool is_repeat = is_on_path(&path, frame->function);
        path.goes_on = (path.length == CV_LONGEST_PATH && !is_repeat) || steps > 1000;
        if (path.goes_on)
            break;
        if (is_repeat)
            continue;
        if (path.line_holder == CV_NONE && !graph->nodes[frame->function].library) {
            path.line_holder = path.length;
            if (frame->location != CV_NONE) {
                path.file = graph->profile->locations[frame->location].file;
                path.line = graph->profile->locations[frame->location].line;
            }
        }
        path.callers[path.length++] = frame->function;
    }
    return path;
}

static bool is_same_path(const cv_call_path *a, const cv_call_path *b)
{
    return memcmp(a->callers, b->callers, sizeof a->callers) == 0 && a->length == b->length &&
           a->line == b->line && a->file == b->file && a->goes_on == b->goes_on;
}

static void add_stacks(const cv_graph *graph, cv_id f, GArray *paths)
{
    cv_call_tree tree = cv_graph_finest_tree(graph);
    g_autofree bool *is_inside = g_new0(bool, tree.count + 1);
    cv_index index = {0};
    for (cv_id b = 0; b < tree.count; b++) {
        bool is_below = is_inside[MIN(tree.frames[b].parent, tree.count)];
        is_inside[b] = is_below || tree.frames[b].function == f;
        if (is_below || !is_inside[b] || tree.frames[b].total == 0)
            continue;
        cv_call_path path = climb_stack(graph, tree, b);
        cv_text callers = {(const char *)path.callers, sizeof path.callers};
        cv_index_search search = cv_index_start(&index, cv_hash_text(callers) + path.line);
        cv_id id = cv_index_next(&index, &search);
        while (id != CV_NONE && !is_same_path(&g_array_index(paths, cv_call_path, id), &path))
            id = cv_index_next(&index, &search);
        if (id == CV_NONE) {
            cv_index_insert(&index, &search, id = paths->len);
            g_array_append_val(paths, path);
        }
        g_array_index(paths, cv_call_path, id).total += tree.frames[b].total;
    }
    cv_index_finish(&index);
}

static int compare_paths(const void *left, const void *right)
{
    const cv_call_path *a = left, *b = right;
    return (a->total < b->total) - (a->total > b->total);
}

/* What no caller accounts for, as where a thread starts, ends at `top`. */
static void extend(const cv_graph *graph, const double *shares, cv_id top, cv_call_path path,
                   GArray *longer)
{
    double rest = 1;
    for (uint32_t in = graph->first_in[top]; in < graph->first_in[top + 1]; in++) {
        cv_call_path next = path;
        cv_id caller = graph->edges[graph->in_edges[in]].caller;
        next.total *= shares[graph->in_edges[in]];
        if (next.total == 0 || cv_graph_is_start_up(graph, caller))
            continue;
        if (path.length == CV_LONGEST_PATH) {
            path.goes_on = true;
            break;
        }
        next.callers[next.length++] = caller;
        g_array_append_val(longer, next);
        rest -= shares[graph->in_edges[in]];
    }
    path.total *= rest;
    if (rest > SLIGHT)
        g_array_append_val(longer, path);
}

/* Only the heaviest few are followed at each step. */
static void add_estimates(const cv_graph *graph, cv_id f, unsigned width, GArray *paths)
{
    g_autofree uint32_t *positions = cv_graph_positions(graph);
    g_autofree double *shares = cv_flow_caller_shares(graph, positions);
    g_array_append_val(paths, ((cv_call_path){.total = graph->nodes[f].total}));
    for (uint32_t length = 0; length <= CV_LONGEST_PATH; length++) {
        g_autoptr(GArray) longer = g_array_new(false, false, sizeof(cv_call_path));
        for (unsigned i = 0; i < paths->len; i++) {
            cv_call_path path = g_array_index(paths, cv_call_path, i);
            if (path.length < length)
                g_array_append_val(longer, path);
            else
                extend(graph, shares, length ? path.callers[length - 1] : f, path, longer);
        }
        g_array_sort(longer, compare_paths);
        g_array_append_vals(g_array_set_size(paths, 0), longer->data, MIN(longer->len, width));
    }
    while (paths->len > 1 && g_array_index(paths, cv_call_path, paths->len - 1).total <
                                 SLIGHT * g_array_index(paths, cv_call_path, 0).total)
        g_array_set_size(paths, paths->len - 1);
}

GArray *cv_graph_paths_to(const cv_graph *graph, cv_id f, unsigned most)
{
    GArray *paths = g_array_new(false, false, sizeof(cv_call_path));
    if (cv_graph_has_stacks(graph))
        add_stacks(graph, f, paths);
    else
        add_estimates(graph, f, 8 * most, paths);
    for (unsigned i = paths->len; i-- > 0;)
        if (g_array_index(paths, cv_call_path, i).length == 0)
            g_array_remove_index(paths, i);
    g_array_sort(paths, compare_paths);
    return g_array_set_size(paths, MIN(paths->len, most));
}
