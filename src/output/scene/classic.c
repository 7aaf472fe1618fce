/* The classic look: gprof2dot's labels and colours. */
#include "output/scene/stage.h"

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

/* gmon.out has only the one module, and in folded stacks a Python file stands for its module. */
static const char *module_of(const cv_profile *profile, const cv_function *function)
{
    if (strcmp(profile->format, "gmon") == 0)
        return NULL;
    return function->module || strcmp(profile->format, "collapse") != 0 ? function->module
                                                                        : function->file;
}

static void add_name(const cv_stage *stage, cv_box *box, cv_line style)
{
    const cv_function *function = cv_graph_function(stage->graph, box->function);
    const char *above[] = {function->process, module_of(stage->graph->profile, function)};
    for (size_t i = 0; i < G_N_ELEMENTS(above); i++) {
        g_autofree char *file = above[i] ? g_path_get_basename(above[i]) : NULL;
        g_autofree char *text = file ? cv_printable(file, 200) : NULL;
        if (text)
            cv_lines_add(box->lines, style, "%s", text);
    }
    g_autofree char *name =
        stage->appearance->strip ? cv_strip_name(function->name) : g_strdup(function->name);
    g_autofree char *text = cv_printable(name, CV_LONGEST_NAME);
    box->name = function->flags & CV_FUNCTION_LINE ? g_strdup_printf("%s:%u", text, function->line)
                                                   : g_strdup(text);
    if (stage->appearance->wrap)
        add_wrapped(box->lines, style, box->name);
    else
        cv_lines_add(box->lines, style, "%s", box->name);
}

static void add_cost(const cv_stage *stage, cv_box *box, cv_line style, unsigned label)
{
    const cv_vertex *vertex = &stage->graph->vertices[box->function];
    bool is_self = label & (CV_LABEL_SELF_COST | CV_LABEL_SELF_SHARE);
    double cost = is_self ? vertex->self : vertex->total;
    if (label & (CV_LABEL_SELF_COST | CV_LABEL_TOTAL_COST))
        cv_lines_add(box->lines, style, is_self ? "(%s)" : "%s",
                     cv_stage_cost(stage, cost, "%.7g").text);
    else
        cv_lines_add(box->lines, style, is_self ? "(%.2f%%)" : "%.2f%%",
                     100 * cv_graph_share(stage->graph, cost));
}

static void add_costs(const cv_stage *stage, cv_box *box, cv_line style)
{
    static const unsigned usual[4] = {CV_LABEL_TOTAL_SHARE, CV_LABEL_SELF_SHARE};
    const unsigned *order = stage->appearance->labels ? stage->appearance->label_order : usual;
    for (size_t i = 0; i < G_N_ELEMENTS(usual) && order[i]; i++)
        add_cost(stage, box, style, order[i]);
}

static void add_changes(const cv_stage *stage, cv_box *box, cv_line style)
{
    const cv_comparison *comparison = stage->view->comparison;
    const cv_function_change *change = &comparison->functions[box->function];
    cv_lines_add(box->lines, style, "%s", cv_format_change(comparison, &change->total).text);
    cv_lines_add(box->lines, style, "(%s)", cv_format_change(comparison, &change->self).text);
    if (change->added || change->removed)
        cv_lines_add(box->lines, style, "%s", change->added ? "new" : "removed");
}

static void add_box(const cv_stage *stage, cv_box *box)
{
    const cv_theme *theme = stage->theme;
    const cv_vertex *vertex = &stage->graph->vertices[box->function];
    double heat = cv_stage_heat(stage, box->function);
    box->fill = box->border = cv_theme_ramp(theme, heat, stage->appearance->skew);
    box->text = theme->classic_text;
    box->filled = theme->filled;
    box->border_width = 1;
    if (stage->view->comparison && stage->appearance->color_by_difference) {
        box->fill = cv_stage_change_fill(stage, cv_stage_change(stage, box->function));
        box->border = theme->border;
        box->text = cv_theme_text_on(theme, box->fill, theme->text);
        box->filled = true;
    }
    cv_line style = {.size = font_size(theme, heat), .color = box->text};
    add_name(stage, box, style);
    unsigned first_figure = box->lines->len;
    if (stage->view->comparison)
        add_changes(stage, box, style);
    else if (stage->graph->total > 0)
        add_costs(stage, box, style);
    if (stage->appearance->show_samples && stage->graph->metric->sampled)
        cv_lines_add(box->lines, style, "%.0f sample%s", vertex->samples,
                     round(vertex->samples) == 1 ? "" : "s");
    if (vertex->calls != CV_UNKNOWN)
        cv_lines_add(box->lines, style, "%" PRIu64 "×", vertex->calls);
    GString *figures = g_string_new(NULL);
    for (unsigned i = first_figure; i < box->lines->len; i++)
        cv_append_item(figures, " ", "%s", g_array_index(box->lines, cv_line, i).text);
    box->figures = g_string_free(figures, FALSE);
}

static cv_arrow arrow_for(const cv_stage *stage, const cv_view_edge *edge)
{
    const cv_graph *graph = stage->graph;
    const cv_theme *theme = stage->theme;
    double ends = MIN(graph->vertices[stage->view->nodes[edge->from].function].total,
                      graph->vertices[stage->view->nodes[edge->to].function].total);
    double heat = cv_graph_share(graph, isnan(edge->total) ? ends : edge->total);
    GString *label = g_string_new(NULL);
    if (graph->total > 0 && !isnan(edge->total))
        g_string_append_printf(label, "%.2f%%", 100 * heat);
    if (edge->count != CV_UNKNOWN && !edge->indirect)
        cv_append_item(label, "\n", "%" PRIu64 "×", edge->count);
    cv_color color = cv_theme_ramp(theme, heat, stage->appearance->skew);
    return (cv_arrow){
        .from = edge->from,
        .to = edge->to,
        .label = g_string_free(label, FALSE),
        .tooltip = cv_stage_arrow_tooltip(stage, edge),
        .color = color,
        .label_color = color,
        .width = MAX(theme->thinnest_arrow, heat * theme->thickest_arrow),
        .label_size = font_size(theme, heat),
        .weight = 1,
        .dashed = edge->indirect,
        .primary = edge->primary,
    };
}

void cv_stage_add_classic(cv_stage *stage)
{
    cv_scene *scene = stage->scene;
    for (cv_id n = 0; n < scene->box_count; n++)
        add_box(stage, &scene->boxes[n]);
    for (cv_id e = 0; e < stage->view->edge_count; e++)
        scene->arrows[scene->arrow_count++] = arrow_for(stage, &stage->view->edges[e]);
}
