/* What a box or an arrow says when the pointer rests on it: full names and exact values. */
#include "output/scene/builder.h"

static void append_cost(const cv_scene_builder *builder, GString *text, const char *what,
                        double cost)
{
    g_autofree char *unit = cv_printable(builder->graph->metric->unit, 40);
    g_string_append_printf(text, "\n%s: %.*g %s (%.2f%%)", what, cost < 1e6 ? 6 : 15,
                           cost < 1e6 ? cost : round(cost), unit,
                           100 * cv_graph_share(builder->graph, cost));
}

static void append_place(GString *text, const cv_function *function)
{
    g_autofree char *file = function->file ? cv_printable(function->file, 300) : NULL;
    g_autofree char *module = function->module ? cv_printable(function->module, 300) : NULL;
    if (file)
        g_string_append_printf(text, "\n%s", file);
    if (file && function->line)
        g_string_append_printf(text, ":%u", function->line);
    if (module)
        g_string_append_printf(text, "\nin %s", module);
}

char *cv_scene_tooltip(const cv_scene_builder *builder, cv_id f)
{
    const cv_graph *graph = builder->graph;
    const cv_comparison *comparison = builder->comparison;
    const cv_node *node = &graph->nodes[f];
    const cv_function *function = cv_graph_function(graph, f);
    g_autofree char *name = cv_printable(function->name, CV_LONGEST_NAME);
    GString *text = g_string_new(name);
    append_place(text, function);
    if (builder->theme->classic)
        return g_string_free(text, FALSE);
    if (comparison) {
        const cv_function_change *change = &comparison->functions[f];
        if (!cv_report_is_flat(builder->report))
            g_string_append_printf(text, "\ntotal: %s",
                                   cv_format_change(comparison, &change->total).text);
        g_string_append_printf(text, "\nself: %s",
                               cv_format_change(comparison, &change->self).text);
    } else if (graph->total > 0) {
        if (!cv_report_is_flat(builder->report))
            append_cost(builder, text, node->estimated ? "total (estimated)" : "total",
                        node->total);
        append_cost(builder, text, "self", node->self);
    }
    if (node->calls != CV_UNKNOWN)
        g_string_append_printf(text, "\ncalls: %s", cv_format_exact(node->calls).text);
    if (node->calls != CV_UNKNOWN && node->calls && node->total > 0)
        g_string_append_printf(
            text, "\nper call: %s",
            cv_format_cost(node->total / (double)node->calls, graph->metric->unit).text);
    if (node->cycle != CV_NONE && graph->total > 0 && !comparison)
        append_cost(builder, text, "its whole cycle", graph->cycles[node->cycle].total);
    return g_string_free(text, FALSE);
}

char *cv_scene_edge_tooltip(const cv_scene_builder *builder, const cv_view_edge *edge)
{
    const cv_comparison *comparison = builder->comparison;
    g_autofree char *from = cv_printable(builder->scene->nodes[edge->from].name, 100);
    g_autofree char *to = cv_printable(builder->scene->nodes[edge->to].name, 100);
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "%s → %s", from, to);
    if (edge->indirect)
        g_string_append(text, edge->count == CV_UNKNOWN ? "\nthrough hidden functions"
                                                        : "\npartly through hidden functions");
    if (comparison && !edge->indirect && !isnan(comparison->edges[edge->direct].before) &&
        !isnan(comparison->edges[edge->direct].after))
        g_string_append_printf(text, "\ntotal: %s",
                               cv_format_change(comparison, &comparison->edges[edge->direct]).text);
    else if (builder->graph->total > 0 && !isnan(edge->total))
        append_cost(builder, text, "total", edge->total);
    if (edge->count != CV_UNKNOWN)
        g_string_append_printf(text, "\ndirect calls: %s", cv_format_exact(edge->count).text);
    return g_string_free(text, FALSE);
}
