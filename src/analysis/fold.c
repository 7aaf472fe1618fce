#include "analysis/fold.h"
#include "callviz/names.h"

/* The name under which aliases, variants and stubs of one function meet, or NULL. For g_free. */
static char *shared_name(const cv_function *function)
{
    if (function->flags & (CV_FUNCTION_KERNEL | CV_FUNCTION_LINE))
        return NULL;
    if (cv_is_python_import(function))
        return g_strdup("import");
    const char *known = cv_libc_function_named(function->name).name;
    return known ? g_strdup(known) : g_strndup(function->name, strcspn(function->name, "@"));
}

/* Of the nodes that share a name, the one that is shown under it, then the costliest. */
static bool stands_better(const cv_graph *graph, cv_id f, cv_id other, const char *name)
{
    g_autofree char *ours = cv_public_name_text(cv_graph_function(graph, f));
    g_autofree char *theirs = cv_public_name_text(cv_graph_function(graph, other));
    int order = (strcmp(ours, name) == 0) - (strcmp(theirs, name) == 0);
    if (order || graph->nodes[f].total != graph->nodes[other].total)
        return order ? order > 0 : graph->nodes[f].total > graph->nodes[other].total;
    return cv_function_compare(cv_graph_function(graph, f), cv_graph_function(graph, other)) < 0;
}

static bool is_alias(const cv_function *function, const char *shared)
{
    return shared && (strcmp(shared, function->name) != 0 || cv_libc_function_named(shared).name);
}

/* By node, the one that it goes into; NULL if each stays itself. */
static cv_id *find_aliases(const cv_graph *graph)
{
    g_autoptr(GHashTable) chosen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree cv_id **targets = g_new0(cv_id *, graph->node_count);
    bool any = false;
    /* Aliases first, so that namesakes which are no aliases stay apart. */
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < graph->function_count; i++) {
            cv_id f = graph->order[i];
            if (!graph->nodes[f].library || graph->nodes[f].pinned || targets[f])
                continue;
            g_autofree char *name = shared_name(cv_graph_function(graph, f));
            if (!name || (pass == 0 && !is_alias(cv_graph_function(graph, f), name)))
                continue;
            targets[f] = g_hash_table_lookup(chosen, name);
            any |= targets[f] != NULL;
            if (targets[f] && stands_better(graph, f, *targets[f], name))
                *targets[f] = f;
            else if (!targets[f] && pass == 0)
                g_hash_table_insert(chosen, g_steal_pointer(&name),
                                    targets[f] = g_memdup2(&f, sizeof f));
        }
    cv_id *into = any ? g_new(cv_id, graph->node_count) : NULL;
    for (cv_id f = 0; into && f < graph->node_count; f++)
        into[f] = targets[f] ? *targets[f] : f;
    return into;
}

/* Where an old frame went, and what stands above it. */
typedef struct {
    cv_id frame;
    bool is_below_own_code, is_in_library;
} destination;

/* Returns whether any frame went into another. */
static bool fold_frames(cv_graph *graph, const cv_code_kind *kinds, const bool *roots,
                        cv_frame_set *set)
{
    cv_call_tree tree = cv_graph_finest_tree(graph);
    g_autofree destination *all = g_new0(destination, tree.count + 1);
    g_autofree bool *leads_to_own = g_new0(bool, tree.count + 1);
    for (cv_id b = tree.count; b-- > 0;)
        leads_to_own[MIN(tree.frames[b].parent, tree.count)] |=
            leads_to_own[b] || kinds[tree.frames[b].function] == CV_OWN_CODE;
    all[tree.count].frame = CV_NONE;
    bool any = false;
    for (cv_id b = 0; b < tree.count; b++) {
        cv_frame frame = tree.frames[b];
        cv_node *node = &graph->nodes[frame.function];
        destination from = all[MIN(frame.parent, tree.count)];
        cv_code_kind kind = kinds[frame.function];
        if (from.is_in_library && kind != CV_OWN_CODE && !node->pinned && set->frames) {
            set->frames[from.frame].self += frame.self;
            set->frames[from.frame].samples += frame.samples;
            all[b] = from;
            any = true;
            continue;
        }
        bool is_below = kind == CV_OWN_CODE || (from.is_below_own_code && !roots[frame.function]);
        all[b] = (destination){cv_frame_set_add(set, from.frame, &frame), is_below,
                               is_below && kind == CV_LIBRARY_CODE};
        node->start_up |= !is_below && kind == CV_LIBRARY_CODE && leads_to_own[b];
    }
    return any;
}

static bool is_called_by_own_code(const cv_graph *graph, cv_id f)
{
    for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++)
        if (!graph->nodes[graph->edges[graph->in_edges[i]].caller].library)
            return true;
    return false;
}

/* Calls may be counted beside the stacks, so a function that no sample met is still there. */
static void take_folded_tree(cv_graph *graph, cv_frame_set *set)
{
    g_autofree bool *kept = g_new0(bool, graph->node_count);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        kept[f] =
            !graph->nodes[f].library || graph->nodes[f].pinned || is_called_by_own_code(graph, f);
        kept[f] &= graph->nodes[f].calls != CV_UNKNOWN || graph->nodes[f].total == 0;
    }
    for (cv_edge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++)
        if (graph->nodes[edge->caller].library && graph->nodes[edge->callee].library)
            edge->count = CV_UNKNOWN;
    g_autofree cv_node *before = g_memdup2(graph->nodes, graph->node_count * sizeof(cv_node));
    cv_graph_replace_tree_keeping(graph, set, kept);
    for (cv_id f = 0; f < graph->node_count; f++)
        if (!before[f].library || before[f].pinned)
            graph->nodes[f].calls = before[f].calls;
}

/* A call into a library is one box, whichever of its lines were met. */
static void join_library_lines(cv_graph *graph)
{
    g_autofree cv_id *into = g_new(cv_id, graph->node_count);
    for (cv_id f = 0; f < graph->node_count; f++)
        into[f] = f;
    bool any = false;
    for (cv_id l = 0; l < graph->profile->location_count; l++) {
        const cv_location *location = &graph->profile->locations[l];
        cv_id line = graph->map->of_location[l];
        cv_id whole = graph->grain.inlined ? location->function : location->host;
        const cv_node *node = &graph->nodes[line];
        if (into[line] == whole || !node->present || !node->library || node->pinned ||
            !is_called_by_own_code(graph, line))
            continue;
        into[line] = whole;
        any = graph->nodes[whole].library = true;
    }
    if (any)
        cv_graph_merge(graph, into);
    graph->folded |= any;
}

static void fold_library(cv_graph *graph, const cv_code_kind *kinds, const bool *roots)
{
    bool has_stacks = cv_graph_has_stacks(graph);
    cv_frame_set set = {0};
    bool any = graph->tree && fold_frames(graph, kinds, roots, &set);
    graph->folded |= any;
    if (!any) {
        g_free(set.frames);
        cv_index_finish(&set.index);
    } else if (has_stacks) {
        take_folded_tree(graph, &set);
    } else {
        cv_graph_take_tree(graph, &set);
    }
    if (!has_stacks && (any || !graph->tree))
        cv_graph_fold_in_proportion(graph, roots);
}

void cv_graph_fold(cv_graph *graph, const bool *marked, const bool *roots)
{
    g_autofree cv_code_kind *kinds = g_new0(cv_code_kind, graph->node_count);
    if (graph->grain.folds_system)
        cv_graph_find_system_code(graph, kinds);
    bool any = false;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        kinds[f] = marked[f] ? CV_LIBRARY_CODE : kinds[f];
        any |= graph->nodes[f].library = kinds[f] == CV_LIBRARY_CODE;
    }
    if (!any)
        return;
    fold_library(graph, kinds, roots);
    if (graph->grain.lines && cv_graph_has_stacks(graph))
        join_library_lines(graph);
    g_autofree cv_id *aliases = find_aliases(graph);
    if (aliases)
        cv_graph_merge(graph, aliases);
    graph->folded |= aliases != NULL;
    for (cv_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        node->start_up &= !node->pinned && cv_graph_share(graph, node->self) < CV_NOTABLE_START_UP;
}
