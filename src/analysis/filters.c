/* Choosing functions by the user's patterns, and applying the filters in order. */
#include "analysis/graph.h"

typedef enum { BY_EXPRESSION, BY_MODULE, BY_GLOB } match_kind;

/* For each graph, a flag for each function. */
static GPtrArray *create_marks(cv_graph *const *graphs, size_t count)
{
    GPtrArray *marks = g_ptr_array_new_with_free_func(g_free);
    for (size_t g = 0; g < count; g++)
        g_ptr_array_add(marks, g_new0(bool, graphs[g]->node_count + 1));
    return marks;
}

static bool mark_in(const cv_graph *graph, match_kind kind, const char *text, cv_pattern *pattern,
                    bool *marked)
{
    bool any = false;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        const cv_function *function = cv_graph_function(graph, graph->order[i]);
        bool matches = false;
        if (kind == BY_GLOB)
            matches = cv_glob_matches_name(text, function->name);
        else if (kind == BY_MODULE)
            matches = function->module && cv_pattern_matches(pattern, function->module);
        else
            matches = cv_pattern_matches_name(pattern, function->name);
        marked[graph->order[i]] |= matches;
        any |= matches;
    }
    return any;
}

static GPtrArray *mark(cv_graph *const *graphs, size_t count, const char *option, char **texts,
                       match_kind kind, bool may_miss, GError **error)
{
    g_autoptr(GPtrArray) marks = create_marks(graphs, count);
    for (; texts && *texts; texts++) {
        g_autoptr(cv_pattern) pattern = NULL;
        if (kind != BY_GLOB && !(pattern = cv_pattern_create(option, *texts, error)))
            return NULL;
        bool any = false;
        for (size_t g = 0; g < count; g++)
            any |= mark_in(graphs[g], kind, *texts, pattern, marks->pdata[g]);
        if (pattern && !cv_pattern_check(pattern, error))
            return NULL;
        if (!any && !may_miss) {
            if (kind == BY_MODULE)
                cv_graph_fail_unmatched_module(graphs[count - 1], option, *texts, error);
            else
                cv_graph_fail_unmatched(graphs[count - 1], option, *texts, error);
            return NULL;
        }
    }
    return g_steal_pointer(&marks);
}

static void pin(cv_graph *graph, const bool *marked)
{
    for (cv_id f = 0; f < graph->node_count; f++)
        graph->nodes[f].pinned |= marked[f];
}

static void make_relative(cv_graph *graph)
{
    double samples = 0;
    graph->total = graph->omitted = 0;
    for (cv_id f = 0; f < graph->node_count; f++) {
        graph->total += graph->nodes[f].present ? graph->nodes[f].self : 0;
        samples += graph->nodes[f].present ? graph->nodes[f].samples : 0;
    }
    graph->samples = isnan(graph->samples) ? NAN : samples;
    graph->filtered = true;
    cv_graph_cap_totals(graph);
}

/* Marks as dropped all but the functions within `depth` calls of the marked ones. */
static void drop_unreached(const cv_graph *graph, const bool *marked, bool upward, int depth,
                           bool *dropped)
{
    g_autofree cv_id *queue = g_new(cv_id, graph->node_count + 1);
    g_autofree int *distance = g_new(int, graph->node_count + 1);
    uint32_t length = 0;
    for (cv_id f = 0; f < graph->node_count; f++) {
        distance[f] = marked[f] && graph->nodes[f].present ? 0 : -1;
        if (distance[f] == 0)
            queue[length++] = f;
    }
    const uint32_t *first = upward ? graph->first_in : graph->first_out;
    for (uint32_t i = 0; i < length && distance[queue[i]] != depth; i++)
        for (uint32_t k = first[queue[i]]; k < first[queue[i] + 1]; k++) {
            cv_id next = upward ? graph->edges[graph->in_edges[k]].caller : graph->edges[k].callee;
            if (distance[next] < 0) {
                distance[next] = distance[queue[i]] + 1;
                queue[length++] = next;
            }
        }
    for (cv_id f = 0; f < graph->node_count; f++)
        dropped[f] |= distance[f] < 0;
}

static void mark_own_roots(const cv_graph *graph, bool *marked)
{
    g_autofree uint32_t *positions = cv_graph_positions(graph);
    for (cv_id f = 0; f < graph->node_count; f++) {
        marked[f] = true;
        for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++)
            marked[f] &= positions[graph->edges[graph->in_edges[i]].caller] >= positions[f];
        marked[f] |= graph->nodes[f].outermost > 0;
    }
}

static bool is_outside_paths(const cv_function *function, char **paths)
{
    bool file_fits = !function->file, module_fits = !function->module;
    for (; *paths; paths++) {
        file_fits = file_fits || g_str_has_prefix(function->file, *paths);
        module_fits = module_fits || strstr(function->module, *paths);
    }
    return !file_fits || !module_fits;
}

static void restrict_graph(cv_graph *graph, const cv_filters *filters, bool *roots,
                           const bool *leaves)
{
    g_autofree bool *dropped = g_new0(bool, graph->node_count + 1);
    pin(graph, roots);
    pin(graph, leaves);
    bool from_own_roots = filters->depth >= 0 && !filters->roots && !filters->leaves;
    if (from_own_roots)
        mark_own_roots(graph, roots);
    if (filters->roots || from_own_roots)
        drop_unreached(graph, roots, false, filters->depth, dropped);
    if (filters->leaves)
        drop_unreached(graph, leaves, true, filters->depth, dropped);
    for (uint32_t i = 0; filters->paths && i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        dropped[f] |= is_outside_paths(cv_graph_function(graph, f), filters->paths);
    }
    cv_graph_trim(graph, dropped);
}

enum { FOCUS, IGNORE, HIDE, HIDE_MODULE, ROOTS, LEAVES, FILTER_KINDS };

static void apply(cv_graph *graph, const cv_filters *filters, bool *const *marked)
{
    if (filters->focus) {
        pin(graph, marked[FOCUS]);
        cv_graph_focus(graph, marked[FOCUS], true);
    }
    if (filters->ignore)
        cv_graph_focus(graph, marked[IGNORE], false);
    if (filters->relative)
        make_relative(graph);
    if (filters->hide || filters->hide_module) {
        for (cv_id f = 0; f < graph->node_count; f++)
            marked[HIDE][f] |= marked[HIDE_MODULE][f];
        cv_graph_hide(graph, marked[HIDE]);
    }
    if (filters->roots || filters->leaves || filters->paths || filters->depth >= 0)
        restrict_graph(graph, filters, marked[ROOTS], marked[LEAVES]);
}

bool cv_graphs_filter(cv_graph *const *graphs, size_t count, const cv_filters *filters,
                      GError **error)
{
    const struct {
        const char *option;
        char **texts;
        match_kind kind;
    } kinds[FILTER_KINDS] = {
        {"--focus", filters->focus, BY_EXPRESSION},
        {"--ignore", filters->ignore, BY_EXPRESSION},
        {"--hide", filters->hide, BY_EXPRESSION},
        {"--hide-module", filters->hide_module, BY_MODULE},
        {"--root", filters->roots, BY_GLOB},
        {"--leaf", filters->leaves, BY_GLOB},
    };
    /* All patterns are matched first, so that one filter cannot make another's a mistake. */
    g_autoptr(GPtrArray) marks = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (size_t k = 0; k < FILTER_KINDS; k++) {
        GPtrArray *found = mark(graphs, count, kinds[k].option, kinds[k].texts, kinds[k].kind,
                                filters->may_miss, error);
        if (!found)
            return false;
        g_ptr_array_add(marks, found);
    }
    bool any_left = false;
    for (size_t g = 0; g < count; g++) {
        bool *marked[FILTER_KINDS];
        for (size_t k = 0; k < FILTER_KINDS; k++)
            marked[k] = ((GPtrArray *)marks->pdata[k])->pdata[g];
        any_left |= graphs[g]->function_count == 0;
        apply(graphs[g], filters, marked);
        any_left |= graphs[g]->function_count > 0;
    }
    for (size_t g = 0; !any_left && g < count; g++)
        cv_warnings_add(graphs[g]->warnings, "nothing-left",
                        "the filters leave no function; widen them, and see --list-functions %+ "
                        "for the functions' files and modules",
                        true);
    return true;
}
