/* The classic look: gprof2dot's labels and colours. */
#include "output/scene/builder.h"

#include <inttypes.h>

enum { WRAP_COLUMNS = 32 };

static double font_size(const cv_theme *theme, double heat)
{
    return MAX(theme->smallest_font, heat * heat * theme->largest_font);
}

static void add_wrapped(GArray *lines, cv_line style, const char *name)
{
    while (g_utf8_strlen(name, -1) > WRAP_COLUMNS) {
        const char *limit = g_utf8_offset_to_pointer(name, WRAP_COLUMNS);
        const char *space = memrchr(name, ' ', (size_t)(limit - name) + 1);
        space = space ? space : strchr(limit, ' ');
        if (!space)
            break;
        cv_lines_add(lines, style, "%.*s", (int)(space - name), name);
        name = space + 1;
    }
    cv_lines_add(lines, style, "%s", name);
}

static const char *module_of(const cv_profile *profile, const cv_function *function)
{
    if (profile->format.has_one_module)
        return NULL;
    return !function->module && profile->format.file_stands_for_module ? function->file
                                                                       : function->module;
}

static void add_name(const cv_scene_builder *builder, cv_scene_node *drawn, cv_line style)
{
    const cv_function *function = cv_graph_function(builder->graph, drawn->function);
    const char *above[] = {function->process, module_of(builder->graph->profile, function)};
    for (size_t i = 0; i < G_N_ELEMENTS(above); i++) {
        g_autofree char *file = above[i] ? g_path_get_basename(above[i]) : NULL;
        g_autofree char *text = file ? cv_printable(file, 200) : NULL;
        if (text)
            cv_lines_add(drawn->lines, style, "%s", text);
    }
    g_autofree char *name =
        builder->appearance->strip ? cv_strip_name(function->name) : g_strdup(function->name);
    g_autofree char *text = cv_printable(name, CV_LONGEST_NAME);
    drawn->name = cv_name_with_line(text, function);
    if (builder->appearance->wrap)
        add_wrapped(drawn->lines, style, drawn->name);
    else
        cv_lines_add(drawn->lines, style, "%s", drawn->name);
}

static void add_cost(const cv_scene_builder *builder, cv_scene_node *drawn, cv_line style,
                     unsigned label)
{
    const cv_node *node = &builder->graph->nodes[drawn->function];
    bool is_self = label & (CV_LABEL_SELF_COST | CV_LABEL_SELF_SHARE);
    double cost = is_self ? node->self : node->total;
    if (label & (CV_LABEL_SELF_COST | CV_LABEL_TOTAL_COST))
        cv_lines_add(drawn->lines, style, is_self ? "(%s)" : "%s",
                     cv_scene_cost(builder, cost, "%.7g").text);
    else
        cv_lines_add(drawn->lines, style, is_self ? "(%.2f%%)" : "%.2f%%",
                     100 * cv_graph_share(builder->graph, cost));
}

static void add_costs(const cv_scene_builder *builder, cv_scene_node *drawn, cv_line style)
{
    static const unsigned usual[4] = {CV_LABEL_TOTAL_SHARE, CV_LABEL_SELF_SHARE};
    const unsigned *order = builder->appearance->labels ? builder->appearance->label_order : usual;
    for (size_t i = 0; i < G_N_ELEMENTS(usual) && order[i]; i++)
        add_cost(builder, drawn, style, order[i]);
}

static void add_changes(const cv_scene_builder *builder, cv_scene_node *drawn, cv_line style)
{
    const cv_comparison *comparison = builder->comparison;
    const cv_function_change *change = &comparison->functions[drawn->function];
    cv_lines_add(drawn->lines, style, "%s", cv_format_change(comparison, &change->total).text);
    cv_lines_add(drawn->lines, style, "(%s)", cv_format_change(comparison, &change->self).text);
    if (change->added || change->removed)
        cv_lines_add(drawn->lines, style, "%s", change->added ? "new" : "removed");
}

static void add_box(const cv_scene_builder *builder, cv_scene_node *drawn)
{
    const cv_theme *theme = builder->theme;
    const cv_node *node = &builder->graph->nodes[drawn->function];
    double heat = cv_scene_heat(builder, drawn->function);
    drawn->fill = drawn->border = cv_theme_ramp(theme, heat, builder->appearance->skew);
    drawn->text = theme->classic_text;
    drawn->filled = theme->filled;
    drawn->border_width = 1;
    if (builder->comparison && builder->appearance->color_by_difference) {
        drawn->fill = cv_scene_change_fill(builder, cv_scene_change(builder, drawn->function));
        drawn->border = theme->border;
        drawn->text = cv_theme_text_on(theme, drawn->fill, theme->text);
        drawn->filled = true;
    }
    cv_line style = {.size = font_size(theme, heat), .color = drawn->text};
    add_name(builder, drawn, style);
    unsigned first_figure = drawn->lines->len;
    if (builder->comparison)
        add_changes(builder, drawn, style);
    else if (builder->graph->total > 0)
        add_costs(builder, drawn, style);
    if (builder->appearance->show_samples && builder->graph->metric->sampled)
        cv_lines_add(drawn->lines, style, "%.0f sample%s", node->samples,
                     round(node->samples) == 1 ? "" : "s");
    if (node->calls != CV_UNKNOWN)
        cv_lines_add(drawn->lines, style, "%" PRIu64 "×", node->calls);
    GString *figures = g_string_new(NULL);
    for (unsigned i = first_figure; i < drawn->lines->len; i++)
        cv_append_item(figures, " ", "%s", g_array_index(drawn->lines, cv_line, i).text);
    drawn->figures = g_string_free(figures, FALSE);
}

static cv_scene_edge arrow_for(const cv_scene_builder *builder, const cv_view_edge *edge)
{
    const cv_graph *graph = builder->graph;
    const cv_theme *theme = builder->theme;
    double ends = MIN(graph->nodes[builder->view->nodes[edge->from].function].total,
                      graph->nodes[builder->view->nodes[edge->to].function].total);
    double heat = cv_graph_share(graph, isnan(edge->total) ? ends : edge->total);
    GString *label = g_string_new(NULL);
    if (graph->total > 0 && !isnan(edge->total))
        g_string_append_printf(label, "%.2f%%", 100 * heat);
    if (edge->count != CV_UNKNOWN && !edge->indirect)
        cv_append_item(label, "\n", "%" PRIu64 "×", edge->count);
    cv_color color = cv_theme_ramp(theme, heat, builder->appearance->skew);
    return (cv_scene_edge){
        .from = edge->from,
        .to = edge->to,
        .label = g_string_free(label, FALSE),
        .tooltip = cv_scene_edge_tooltip(builder, edge),
        .color = color,
        .label_color = color,
        .width = MAX(theme->thinnest_arrow, heat * theme->thickest_arrow),
        .label_size = font_size(theme, heat),
        .weight = 1,
        .dashed = edge->indirect,
        .primary = edge->primary,
        .in_view = (cv_id)(edge - builder->view->edges),
    };
}

void cv_scene_add_classic(cv_scene_builder *builder)
{
    cv_scene *scene = builder->scene;
    for (cv_id n = 0; n < scene->node_count; n++)
        add_box(builder, &scene->nodes[n]);
    for (cv_id e = 0; e < builder->view->edge_count; e++)
        scene->edges[scene->edge_count++] = arrow_for(builder, &builder->view->edges[e]);
}
