/* Choosing functions by the user's patterns, and applying the filters in order. */
#include "analysis/fold.h"
#include "callviz/names.h"

typedef enum { BY_EXPRESSION, BY_MODULE, BY_GLOB, BY_NAME_OR_PLACE } match_kind;

typedef struct {
    const char *option;
    char **texts;
    match_kind kind;
    bool removes;
} pattern_list;

/* For each graph, a flag for each function. */
static GPtrArray *create_marks(cv_graph *const *graphs, size_t count)
{
    GPtrArray *marks = g_ptr_array_new_with_free_func(g_free);
    for (size_t g = 0; g < count; g++)
        g_ptr_array_add(marks, g_new0(bool, graphs[g]->node_count + 1));
    return marks;
}

static bool matches(const cv_function *function, match_kind kind, const char *text,
                    cv_pattern *pattern)
{
    if (kind == BY_GLOB)
        return cv_glob_matches_function(text, function);
    if (kind != BY_EXPRESSION && function->module && cv_pattern_matches(pattern, function->module))
        return true;
    if (kind == BY_NAME_OR_PLACE && function->file && cv_pattern_matches(pattern, function->file))
        return true;
    /* A return type or an argument from a library does not make a function the library's. */
    if (kind == BY_NAME_OR_PLACE) {
        g_autofree char *name = cv_public_name_text(function);
        return cv_pattern_matches(pattern, name) || cv_is_internal_name_of(text, function) ||
               (!strpbrk(function->name, "(< ") && cv_pattern_matches(pattern, function->name)) ||
               (strchr(function->name, ':') && cv_has_public_name(function) &&
                cv_pattern_matches_name(pattern, function->name));
    }
    return kind != BY_MODULE && cv_pattern_matches_function(pattern, function);
}

/* A function also goes by the name of its group. */
static bool mark_in(const cv_graph *graph, match_kind kind, const char *text, cv_pattern *pattern,
                    cv_grouping grouping, bool *marked)
{
    bool any = false;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        const cv_function *function = cv_graph_function(graph, graph->order[i]);
        g_autofree char *group = grouping ? cv_group_name(function, grouping) : NULL;
        if (matches(function, kind, text, pattern) ||
            (group && matches(&(cv_function){.name = group, .flags = CV_FUNCTION_GROUP}, kind, text,
                              pattern)))
            any = marked[graph->order[i]] = true;
    }
    return any;
}

/* The reader has taken those out already, so asking for that is no mistake. */
static bool matches_overhead(const cv_graph *graph, cv_pattern *pattern)
{
    for (const char *const *name = cv_profiler_routines; graph->metric->overhead > 0 && *name;
         name++) {
        g_autofree char *symbol = g_strconcat("__", *name, NULL);
        for (int skipped = 0; skipped <= 2; skipped++)
            if (cv_pattern_matches(pattern, symbol + skipped))
                return true;
    }
    return false;
}

static GPtrArray *mark(cv_graph *const *graphs, size_t count, pattern_list list,
                       const cv_filters *filters, GError **error)
{
    const char *option = list.option;
    match_kind kind = list.kind;
    g_autoptr(GPtrArray) marks = create_marks(graphs, count);
    for (char **texts = list.texts; texts && *texts; texts++) {
        g_autoptr(cv_pattern) pattern = NULL;
        if (kind != BY_GLOB && !(pattern = cv_pattern_create(option, *texts, error)))
            return NULL;
        bool any = false;
        for (size_t g = 0; g < count; g++)
            any |= mark_in(graphs[g], kind, *texts, pattern, filters->grouping, marks->pdata[g]) ||
                   (list.removes && matches_overhead(graphs[g], pattern));
        if (pattern && !cv_pattern_check(pattern, error))
            return NULL;
        if (!any && !filters->may_miss) {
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

static bool is_outside_paths(const cv_function *function, char **paths, bool needs_one)
{
    bool file_fits = !function->file, module_fits = !function->module;
    for (; *paths; paths++) {
        file_fits = file_fits || g_str_has_prefix(function->file, *paths);
        module_fits = module_fits || strstr(function->module, *paths);
    }
    if (needs_one && function->file && function->module)
        return !file_fits && !module_fits;
    return !file_fits || !module_fits;
}

static void restrict_graph(cv_graph *graph, const cv_filters *filters, bool *roots,
                           const bool *leaves)
{
    g_autofree bool *dropped = g_new0(bool, graph->node_count + 1);
    bool from_own_roots = filters->depth >= 0 && !filters->roots && !filters->leaves;
    if (from_own_roots)
        mark_own_roots(graph, roots);
    if (filters->roots || from_own_roots)
        drop_unreached(graph, roots, false, filters->depth, dropped);
    if (filters->leaves)
        drop_unreached(graph, leaves, true, filters->depth, dropped);
    for (uint32_t i = 0; filters->paths && i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        dropped[f] |= is_outside_paths(cv_graph_function(graph, f), filters->paths,
                                       graph->profile->format.needs_one_path);
    }
    cv_graph_trim(graph, dropped);
}

enum { FOCUS, IGNORE, HIDE, HIDE_MODULE, FOLD, ROOTS, LEAVES, FUNCTIONS, FILTER_KINDS };

/* Returns the marks of the nodes that are left, for g_free. */
static bool *carry_over(const cv_graph *graph, const bool *marked, const cv_id *into,
                        uint32_t count)
{
    bool *carried = g_new0(bool, graph->node_count + 1);
    for (cv_id f = 0; f < count; f++)
        if (marked[f] && (!into || into[f] != CV_NONE))
            carried[into ? into[f] : f] = true;
    return carried;
}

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
    for (cv_id f = 0; f < graph->node_count; f++) {
        graph->nodes[f].chosen = marked[FUNCTIONS][f];
        graph->nodes[f].pinned |= marked[FUNCTIONS][f] || marked[ROOTS][f] || marked[LEAVES][f];
    }
    if (graph->grain.folds_system || filters->fold)
        cv_graph_fold(graph, marked[FOLD], marked[ROOTS]);
    uint32_t count = graph->node_count;
    g_autofree cv_id *groups = filters->grouping ? cv_graph_group(graph, filters->grouping) : NULL;
    if (filters->roots || filters->leaves || filters->paths || filters->depth >= 0) {
        g_autofree bool *roots = carry_over(graph, marked[ROOTS], groups, count);
        g_autofree bool *leaves = carry_over(graph, marked[LEAVES], groups, count);
        restrict_graph(graph, filters, roots, leaves);
    }
}

bool cv_graphs_filter(cv_graph *const *graphs, size_t count, const cv_filters *filters,
                      GError **error)
{
    const pattern_list lists[FILTER_KINDS] = {
        {"--focus", filters->focus, BY_EXPRESSION, false},
        {"--ignore", filters->ignore, BY_EXPRESSION, true},
        {"--hide", filters->hide, BY_EXPRESSION, true},
        {"--hide-module", filters->hide_module, BY_MODULE, false},
        {"--fold", filters->fold, BY_NAME_OR_PLACE, false},
        {"--root", filters->roots, BY_GLOB, false},
        {"--leaf", filters->leaves, BY_GLOB, false},
        {"--function", filters->functions, BY_GLOB, false},
    };
    /* All patterns are matched first, so that one filter cannot make another's a mistake. */
    g_autoptr(GPtrArray) marks = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (size_t k = 0; k < FILTER_KINDS; k++) {
        GPtrArray *found = mark(graphs, count, lists[k], filters, error);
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
