/* --list-functions. */
#include "callviz/destination.h"
#include "cli/present.h"

static int compare_functions(const void *left, const void *right, void *graph)
{
    return cv_function_compare(cv_graph_function(graph, *(const cv_id *)left),
                               cv_graph_function(graph, *(const cv_id *)right));
}

static void append_text(GString *out, const char *label, const char *text)
{
    g_autofree char *printable = text ? cv_printable(text, 0) : NULL;
    if (printable)
        g_string_append_printf(out, "%s%s\n", label, printable);
}

static void append_details(GString *out, const cv_graph *graph, cv_id f)
{
    const cv_function *function = cv_graph_function(graph, f);
    const cv_node *node = &graph->nodes[f];
    append_text(out, "  process: ", function->process);
    append_text(out, "  module:  ", function->module);
    append_text(out, "  file:    ", function->file);
    if (function->line)
        g_string_append_printf(out, "  line:    %u\n", function->line);
    g_string_append_printf(
        out, "  self:    %s (%s)\n  total:   %s (%s)\n",
        cv_format_cost(node->self, graph->metric->unit).text,
        cv_format_share(cv_graph_share(graph, node->self)).text,
        cv_mark_uncertain(cv_format_cost(node->total, graph->metric->unit), node->uncertain).text,
        cv_format_total_share(cv_graph_share(graph, node->total), node->uncertain).text);
    if (node->calls != CV_UNKNOWN)
        g_string_append_printf(out, "  calls:   %s\n", cv_format_exact(node->calls).text);
}

bool cv_present_listing(const cv_graph *graph, const char *selector, GError **error)
{
    bool has_details = selector[0] == '%';
    const char *glob = selector + has_details;
    bool wants_all = strcmp(glob, "+") == 0 || !*glob;
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(cv_id));
    for (uint32_t i = 0; i < graph->function_count; i++)
        if (wants_all || cv_glob_matches_function(glob, cv_graph_function(graph, graph->order[i])))
            g_array_append_val(chosen, graph->order[i]);
    if (!chosen->len) {
        cv_graph_fail_unmatched(graph, "--list-functions", glob, error);
        return false;
    }
    g_array_sort_with_data(chosen, (GCompareDataFunc)compare_functions, (void *)graph);
    g_autoptr(GString) out = g_string_new(NULL);
    for (unsigned i = 0; i < chosen->len; i++) {
        cv_id f = g_array_index(chosen, cv_id, i);
        append_text(out, "", cv_graph_function(graph, f)->name);
        if (has_details)
            append_details(out, graph, f);
    }
    return cv_destination_write(NULL, (cv_text){out->str, out->len}, error);
}
