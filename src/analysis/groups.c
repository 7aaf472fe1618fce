/* --group-by: one node for each module, source file or scope. */
#include "analysis/compare/stems.h"
#include "analysis/graph.h"
#include "callviz/names.h"

static const char *base_name(const char *path)
{
    const char *base = cv_path_tail(path, 1);
    return *base ? base : path;
}

static bool is_lambda(const char *part)
{
    return g_str_has_prefix(part, "{lambda") || g_str_has_prefix(part, "{closure") ||
           g_str_has_prefix(part, "{{closure") || g_str_has_prefix(part, "$_");
}

static char *scope_name(const cv_function *function)
{
    cv_short_name name = cv_public_name(function);
    bool is_in_function = is_lambda(name.base);
    g_free(name.base);
    for (size_t end = strlen(name.scope); end > 0 && strchr(":.!` \\#", name.scope[end - 1]);)
        name.scope[--end] = '\0';
    /* A lambda belongs where the function that holds it does. */
    while (is_in_function) {
        char *last = g_strrstr(name.scope, "::");
        is_in_function = last && is_lambda(last + strlen("::"));
        *(last ? last : name.scope) = '\0';
    }
    if (*name.scope)
        return name.scope;
    g_free(name.scope);
    return function->module ? g_strdup_printf("(global) %s", base_name(function->module))
                            : g_strdup("(global)");
}

char *cv_group_name(const cv_function *function, cv_grouping grouping)
{
    if (function->flags & CV_FUNCTION_GROUP)
        return g_strdup(function->name);
    if (function->flags & CV_FUNCTION_KERNEL && (grouping != CV_BY_FILE || !function->file))
        return g_strdup("kernel");
    if (grouping == CV_BY_SCOPE)
        return scope_name(function);
    /* Python's profiler gives this file to functions that are written in C. */
    if (grouping == CV_BY_FILE && g_strcmp0(function->file, "~") == 0)
        return g_strdup("(built-in)");
    if (grouping == CV_BY_FILE && function->file)
        return g_strdup(base_name(function->file));
    if (function->module)
        return g_strdup_printf(grouping == CV_BY_FILE ? "(no file) %s" : "%s",
                               base_name(function->module));
    return g_strdup(grouping == CV_BY_FILE ? "(no file)" : "(no module)");
}

/* Files and modules that share a base name are told apart by their paths. */
static cv_function describe_group(cv_profile *profile, const cv_function *member,
                                  cv_grouping grouping)
{
    g_autofree char *name = cv_group_name(member, grouping);
    bool is_kernel = member->flags & CV_FUNCTION_KERNEL;
    return (cv_function){.name = cv_profile_intern(profile, cv_text_of(name)),
                         .file = grouping == CV_BY_FILE ? member->file : NULL,
                         .module = grouping == CV_BY_MODULE && !is_kernel ? member->module : NULL,
                         .flags = CV_FUNCTION_GROUP};
}

static cv_id add_group(GArray *groups, cv_index *index, cv_function group)
{
    cv_index_search search =
        cv_index_start(index, cv_hash_numbers((uintptr_t)group.name,
                                              (uintptr_t)group.file ^ (uintptr_t)group.module));
    for (cv_id id; (id = cv_index_next(index, &search)) != CV_NONE;)
        if (cv_function_compare(&g_array_index(groups, cv_function, id), &group) == 0)
            return id;
    cv_index_insert(index, &search, groups->len);
    g_array_append_val(groups, group);
    return groups->len - 1;
}

static void warn_if_unknown(cv_graph *graph, cv_grouping grouping)
{
    for (uint32_t i = 0; i < graph->function_count; i++) {
        const cv_function *function = cv_graph_function(graph, graph->order[i]);
        if (grouping == CV_BY_SCOPE || (grouping == CV_BY_FILE ? function->file : function->module))
            return;
    }
    cv_warnings_add(graph->warnings, "no-groups",
                    grouping == CV_BY_FILE
                        ? "the profile names no source files to group by; compile with -g, and use "
                          "callviz run, or try --group-by scope"
                        : "the profile names no modules to group by; use callviz run, or try "
                          "--group-by file or scope",
                    true);
}

static void detach_by_edges(cv_graph *graph)
{
    g_autofree bool *leads_to_main = g_new0(bool, graph->node_count);
    cv_edge_set kept = {0};
    for (uint32_t i = graph->function_count; i-- > 0;) {
        cv_id f = graph->order[i];
        cv_node *node = &graph->nodes[f];
        leads_to_main[f] = cv_is_main(cv_graph_function(graph, f)->name);
        for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++) {
            const cv_edge *edge = &graph->edges[a];
            bool leads = leads_to_main[edge->callee] && !cv_edge_is_recursive(graph, edge);
            leads_to_main[f] |= leads;
            if (leads || cv_graph_is_start_up(graph, f))
                node->total = MAX(node->self, node->total - cv_edge_cost(edge));
            else
                cv_edge_set_join(&kept, edge);
        }
    }
    cv_graph_relink(graph, &kept);
}

/* The C library calls main, but is not for that the whole program's cost. */
static void detach_start_up(cv_graph *graph)
{
    if (!cv_graph_has_stacks(graph)) {
        detach_by_edges(graph);
        return;
    }
    g_autofree cv_id *moved = cv_ids_create(graph->frame_count);
    cv_frame_set set = {0};
    for (cv_id b = 0; b < graph->frame_count; b++) {
        const cv_frame *frame = &graph->tree[b];
        cv_id parent = moved[MIN(frame->parent, graph->frame_count)];
        if (parent != CV_NONE || !cv_graph_is_start_up(graph, frame->function))
            moved[b] = cv_frame_set_add(&set, parent, frame);
        else if (frame->self > 0)
            cv_frame_set_add(&set, CV_NONE, frame);
    }
    g_autofree bool *kept = g_new0(bool, graph->node_count);
    for (cv_id f = 0; f < graph->node_count; f++)
        kept[f] = graph->nodes[f].present && !cv_graph_is_start_up(graph, f);
    cv_graph_replace_tree_keeping(graph, &set, kept);
    /* No group is where stacks rightly start, so none can be told from those that broke off. */
    graph->unrooted = 0;
}

cv_id *cv_graph_group(cv_graph *graph, cv_grouping grouping)
{
    cv_graph_set_lines(graph, NULL, NULL, 1);
    detach_start_up(graph);
    warn_if_unknown(graph, grouping);
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(cv_function));
    cv_index index = {0};
    cv_id first_group = graph->node_count - CV_SPARE_NODES;
    cv_id *into = cv_ids_create(graph->node_count);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        const cv_function *member = cv_graph_function(graph, graph->order[i]);
        into[graph->order[i]] =
            first_group +
            add_group(groups, &index, describe_group(graph->profile, member, grouping));
    }
    cv_index_finish(&index);
    cv_graph_add_nodes(graph, (const cv_function *)(void *)groups->data, groups->len);
    cv_graph_merge(graph, into);
    graph->filtered = true;
    return into;
}
