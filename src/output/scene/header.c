/* The title, the summary, the colour key, and a legend for the marks that the picture uses. */
#include "output/scene/builder.h"

enum { CYCLES_LISTED = 3, WARNINGS_LISTED = 4, LONGEST_WARNING = 300 };

static void add_swatch(const cv_scene_builder *builder, cv_color fill, char *text)
{
    const cv_theme *theme = builder->theme;
    cv_swatch swatch = {{.text = text,
                         .size = theme->small_size,
                         .color = cv_theme_text_on(theme, fill, theme->text)},
                        fill};
    g_array_append_val(builder->scene->key, swatch);
}

static void add_key(const cv_scene_builder *builder, cv_line style)
{
    const cv_theme *theme = builder->theme;
    const char *part = builder->color_by == CV_COLOR_BY_TOTAL ? "total" : "self";
    const char *noun = cv_cost_noun(builder->graph->metric);
    builder->scene->key_title = style;
    if (builder->view->comparison) {
        static const char *const sizes[] = {"<5%", "≥5%", "≥20%"};
        builder->scene->key_title.text = g_strdup_printf("Fill = %s change, of the whole", part);
        for (unsigned i = CV_CHANGE_STEPS; i-- > 0;)
            add_swatch(builder, theme->faster.values[i], g_strconcat("▼", sizes[i], NULL));
        add_swatch(builder, theme->fills.values[0], g_strdup("same"));
        for (unsigned i = 0; i < CV_CHANGE_STEPS; i++)
            add_swatch(builder, theme->slower.values[i], g_strconcat("▲", sizes[i], NULL));
        return;
    }
    builder->scene->key_title.text = builder->color_by == CV_COLOR_BY_CALLS
                                         ? g_strdup("Fill = share of calls")
                                         : g_strdup_printf("Fill = %s %s", part, noun);
    for (unsigned i = 0; theme->steps.count && i < theme->fills.count; i++)
        add_swatch(
            builder, theme->fills.values[i],
            g_strdup_printf("%s%g%%", i ? "≥" : "<",
                            cv_theme_step_start(theme, MAX(i, 1), builder->appearance->skew)));
}

static void describe_nodes(const cv_scene_builder *builder, GString *text)
{
    bool has_calls = false, has_recursion = false;
    for (cv_id n = 0; n < builder->view->node_count; n++) {
        const cv_node *node = &builder->graph->nodes[builder->view->nodes[n].function];
        has_calls |= node->calls != CV_UNKNOWN;
        has_recursion |= node->calls_itself && node->cycle == CV_NONE;
    }
    const char *noun = cv_cost_noun(builder->graph->metric);
    if (builder->view->comparison)
        cv_append_item(text, " ", "Box: total %s before → after, then self.", noun);
    else if (builder->graph->total > 0)
        cv_append_item(text, " ", "Box: total · self %s.", noun);
    if (has_calls)
        cv_append_item(text, " ", "× = calls.");
    if (has_recursion)
        cv_append_item(text, " ", "↻ = calls itself.");
}

static void describe_edges(const cv_scene_builder *builder, GString *text)
{
    const cv_scene *scene = builder->scene;
    const cv_graph *graph = builder->graph;
    bool has_dashed = false, has_heaviest = false;
    for (cv_id a = 0; a < scene->edge_count; a++) {
        has_dashed |= scene->edges[a].dashed;
        has_heaviest |= scene->edges[a].on_heaviest_path;
    }
    if (scene->edge_count)
        cv_append_item(text, " ", "Arrow: width = %s%s%s.",
                       graph->total > 0 ? cv_cost_noun(graph->metric) : "calls",
                       has_heaviest ? ", red = heaviest path" : "",
                       has_dashed ? ", dashed = via hidden functions" : "");
}

static void describe_plain_edges(const cv_scene_builder *builder, GString *text)
{
    const cv_graph *graph = builder->graph;
    bool has_plain = false, has_costless = false;
    for (cv_id a = 0; a < builder->scene->edge_count; a++)
        has_plain |= !strchr(builder->scene->edges[a].label, '%');
    for (cv_id e = 0; e < builder->view->edge_count; e++) {
        const cv_view_edge *edge = &builder->view->edges[e];
        has_costless |= isnan(edge->total) && (edge->from != edge->to || !builder->view->tidy);
    }
    if (has_plain && graph->total > 0 && !builder->view->comparison)
        cv_append_item(text, " ", "An arrow with no %% carries its target’s whole total%s.",
                       has_costless ? " or is inside a cycle" : "");
}

static void describe_omissions(const cv_scene_builder *builder, GString *text)
{
    const cv_graph *graph = builder->graph;
    uint32_t omitted = builder->view->omitted_edges;
    double largest = cv_graph_share(graph, builder->view->largest_omitted_edge);
    if (omitted)
        cv_append_item(text, " ", "%u lesser arrow%s left out", omitted,
                       omitted > 1 ? "s are" : " is");
    if (omitted && largest >= 0.0005)
        g_string_append_printf(text, " (%s%s)", omitted > 1 ? "each up to " : "",
                               cv_format_share(largest).text);
    if (omitted)
        g_string_append_c(text, '.');
}

static void describe_cycles(const cv_scene_builder *builder, GString *text)
{
    const cv_graph *graph = builder->graph;
    for (unsigned i = 0; i < MIN(builder->cycles->len, CYCLES_LISTED); i++) {
        const cv_cycle *cycle = &graph->cycles[g_array_index(builder->cycles, cv_id, i)];
        cv_append_item(text, " ", "↻%u = a cycle of %s%s", i + 1, cv_format_exact(cycle->size).text,
                       i ? "" : " functions that call one another");
        if (graph->total > 0 && !builder->view->comparison)
            g_string_append_printf(text, ", %s in all",
                                   cv_format_share(cv_graph_share(graph, cycle->total)).text);
        g_string_append_c(text, '.');
    }
    if (builder->cycles->len > CYCLES_LISTED)
        cv_append_item(text, " ", "Higher numbers are smaller cycles.");
}

static void add_warnings(const cv_scene_builder *builder, cv_line style, double width)
{
    const cv_comparison *comparison = builder->report->comparison;
    for (unsigned i = 0; comparison && i < MIN(comparison->regressions->len, WARNINGS_LISTED);
         i++) {
        g_autofree char *message = cv_printable(comparison->regressions->pdata[i], LONGEST_WARNING);
        g_autofree char *text = g_strconcat("Regression: ", message, NULL);
        cv_lines_add_prose(builder->scene->header, style, text, width);
    }
    const GArray *warnings = builder->report->graph->warnings;
    for (unsigned i = 0, listed = 0; i < warnings->len; i++) {
        const cv_warning *warning = &g_array_index(warnings, cv_warning, i);
        /* The summary names the metric, and the others are no fault of this picture. */
        if (strcmp(warning->code, "other-metrics") == 0)
            continue;
        if (listed++ == WARNINGS_LISTED) {
            cv_lines_add(builder->scene->header, style,
                         "There are more warnings on standard error.");
            return;
        }
        g_autofree char *message = cv_printable(warning->message, LONGEST_WARNING);
        g_autofree char *text = g_strconcat("Warning: ", message, ".", NULL);
        cv_lines_add_prose(builder->scene->header, style, text, width);
    }
}

void cv_scene_add_header(cv_scene_builder *builder, double width)
{
    cv_scene *scene = builder->scene;
    const cv_theme *theme = builder->theme;
    g_autofree char *title = cv_printable(builder->report->title, 200);
    cv_lines_add_prose(scene->header,
                       (cv_line){.size = theme->title_size, .color = theme->text, .bold = true},
                       *title ? title : " ", width);
    if (theme->classic)
        return;

    cv_line small = {.size = theme->small_size, .color = theme->muted_text};
    g_autoptr(GPtrArray) summary = cv_summary_lines(builder->report);
    for (unsigned i = 0; i < summary->len; i++) {
        g_autofree char *text =
            g_strconcat(summary->pdata[i], i ? "" : " · ", i ? "" : scene->coverage, NULL);
        cv_lines_add_prose(scene->header, small, text, width);
    }
    add_warnings(builder, (cv_line){.size = theme->small_size, .color = theme->warning}, width);
    add_key(builder, small);

    /* Each topic starts a line, unless it fits whole on the last. */
    void (*const topics[])(const cv_scene_builder *, GString *) = {
        describe_nodes, describe_cycles, describe_edges, describe_plain_edges, describe_omissions};
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++) {
        g_autoptr(GString) topic = g_string_new(NULL);
        topics[i](builder, topic);
        if (!topic->len)
            continue;
        if (cv_text_width(cv_text_of(line->str), &small) +
                cv_text_width(cv_text_of(topic->str), &small) >
            width - small.size) {
            cv_lines_add_prose(scene->legend, small, line->str, width);
            g_string_truncate(line, 0);
        }
        cv_append_item(line, " ", "%s", topic->str);
    }
    cv_lines_add_prose(scene->legend, small, line->str, width);
}
