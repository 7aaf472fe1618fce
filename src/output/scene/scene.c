/* From a view to a scene. */
#include "output/scene/builder.h"

static int compare_cycles(const void *left, const void *right, void *data)
{
    const cv_cycle *cycles = data;
    float a = (float)cycles[*(const cv_id *)left].total,
          b = (float)cycles[*(const cv_id *)right].total;
    return (a < b) - (a > b);
}

/* Measured totals need no excuse, and an arrow back shows the recursion. */
static void number_cycles(cv_scene_builder *builder)
{
    for (cv_id n = 0; n < builder->view->node_count; n++) {
        const cv_node *node = &builder->graph->nodes[builder->view->nodes[n].function];
        if (node->cycle != CV_NONE && node->estimated && !builder->cycle_numbers[node->cycle]++)
            g_array_append_val(builder->cycles, node->cycle);
    }
    g_array_sort_with_data(builder->cycles, (GCompareDataFunc)compare_cycles,
                           builder->graph->cycles);
    for (unsigned i = 0; i < builder->cycles->len; i++)
        builder->cycle_numbers[g_array_index(builder->cycles, cv_id, i)] = i + 1;
}

static void measure_extremes(cv_scene_builder *builder)
{
    const cv_graph *graph = builder->graph;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        const cv_node *node = &graph->nodes[graph->order[i]];
        double calls = node->calls == CV_UNKNOWN ? 0 : (double)node->calls;
        builder->all_calls += calls;
        builder->most_calls = MAX(builder->most_calls, calls);
        builder->most_self = MAX(builder->most_self, node->self);
    }
}

/* Full names that are the same still need telling apart, as their short forms were. */
static void restore_full_names(cv_scene_builder *builder)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (cv_id n = 0; n < builder->view->node_count; n++) {
        const cv_function *function =
            cv_graph_function(builder->graph, builder->view->nodes[n].function);
        g_autofree char *name =
            builder->appearance->strip ? cv_strip_name(function->name) : g_strdup(function->name);
        char *shown = cv_printable(name, CV_LONGEST_NAME - 20);
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(seen, shown)) + 1;
        cv_short_name_finish(&builder->names[n]);
        builder->names[n].scope = g_strdup("");
        if (function->flags & CV_FUNCTION_LINE)
            builder->names[n].base = cv_name_with_line(shown, function);
        else
            builder->names[n].base =
                count > 1 ? g_strdup_printf("%s #%u", shown, count) : g_strdup(shown);
        g_hash_table_insert(seen, shown, GUINT_TO_POINTER(count));
    }
}

static void add_report_look(cv_scene_builder *builder)
{
    uint32_t count = builder->view->node_count;
    g_autofree cv_id *functions = g_new0(cv_id, count + 1);
    for (cv_id n = 0; n < count; n++)
        functions[n] = builder->view->nodes[n].function;
    builder->names = cv_short_names_create(builder->graph->functions, functions, count);
    if (builder->appearance->full_names)
        restore_full_names(builder);
    cv_scene_add_nodes(builder);
    cv_scene_add_edges(builder);
    cv_short_names_destroy(builder->names, count);
}

static char *describe_coverage(const cv_scene_builder *builder)
{
    uint32_t shown = 0, all = builder->report->graph->function_count;
    double self = 0;
    for (cv_id n = 0; n < builder->view->node_count; n++) {
        cv_id f = builder->view->nodes[n].function;
        shown += !cv_function_is_placeholder(cv_graph_function(builder->graph, f));
        self += builder->graph->nodes[f].self;
    }
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s of %s function%s shown", cv_format_exact(shown).text,
                    cv_format_exact(all).text, all == 1 ? "" : "s");
    double percent = 100 * cv_graph_share(builder->graph, self);
    if (builder->view->comparison)
        g_string_append(text, ", by change");
    else if (builder->graph->total > 0)
        g_string_append_printf(text, ", holding %.0f%% of self %s",
                               percent < 99.999 ? MIN(percent, 99) : percent,
                               cv_cost_noun(builder->graph->metric));
    return g_string_free(text, FALSE);
}

static double smallest_text(const cv_scene *scene)
{
    double size = scene->theme->classic ? INFINITY : scene->theme->small_size;
    for (cv_id b = 0; b < scene->node_count; b++)
        for (unsigned i = 0; i < scene->nodes[b].lines->len; i++)
            size = MIN(size, g_array_index(scene->nodes[b].lines, cv_line, i).size);
    for (cv_id a = 0; a < scene->edge_count; a++)
        size = MIN(size, scene->edges[a].label_size);
    return isinf(size) ? scene->theme->small_size : size;
}

static void clear_swatch(void *swatch)
{
    g_free(((cv_swatch *)swatch)->label.text);
}

static cv_scene *create_empty(const cv_view *view, const cv_appearance *appearance)
{
    cv_scene *scene = g_new0(cv_scene, 1);
    scene->theme = appearance->theme;
    /* Graphviz rounds a picture's size to the nearest point, which must not pass the page's. */
    scene->page_width = floor(appearance->page_width);
    scene->page_height = floor(appearance->page_height);
    scene->header = cv_lines_create();
    scene->legend = cv_lines_create();
    scene->key = g_array_new(FALSE, FALSE, sizeof(cv_swatch));
    g_array_set_clear_func(scene->key, clear_swatch);
    scene->node_count = view->node_count;
    scene->nodes = g_new0(cv_scene_node, view->node_count + 1);
    scene->edges = g_new0(cv_scene_edge, view->edge_count + 1);
    return scene;
}

static cv_color_by choose_color_by(const cv_view *view, const cv_appearance *appearance)
{
    if (view->graph->total == 0 && !view->comparison)
        return CV_COLOR_BY_CALLS;
    if (appearance->color_by != CV_COLOR_BY_THEME)
        return appearance->color_by;
    return appearance->theme->classic ? CV_COLOR_BY_TOTAL : CV_COLOR_BY_SELF;
}

cv_scene *cv_scene_create(const cv_report *report, const cv_view *view,
                          const cv_source_costs *lines, const cv_appearance *appearance)
{
    cv_scene *scene = create_empty(view, appearance);
    g_autoptr(GArray) cycles = g_array_new(FALSE, FALSE, sizeof(cv_id));
    g_autofree unsigned *cycle_numbers = g_new0(unsigned, view->graph->cycle_count + 1);
    cv_scene_builder builder = {.scene = scene,
                                .report = report,
                                .view = view,
                                .graph = view->graph,
                                .lines = lines,
                                .appearance = appearance,
                                .theme = appearance->theme,
                                .color_by = choose_color_by(view, appearance),
                                .cycles = cycles,
                                .cycle_numbers = cycle_numbers};
    measure_extremes(&builder);
    number_cycles(&builder);
    for (cv_id n = 0; n < view->node_count; n++) {
        cv_id f = view->nodes[n].function;
        scene->nodes[n] = (cv_scene_node){
            .function = f, .lines = cv_lines_create(), .tooltip = cv_scene_tooltip(&builder, f)};
        scene->nodes[n].identity = cv_graph_function(view->graph, f);
    }
    if (builder.theme->classic)
        cv_scene_add_classic(&builder);
    else
        add_report_look(&builder);
    scene->coverage = describe_coverage(&builder);
    scene->smallest_text = smallest_text(scene);

    double width = cv_scene_shape(&builder);
    if (!appearance->no_header)
        cv_scene_add_header(&builder, width);
    return scene;
}

void cv_scene_destroy(cv_scene *scene)
{
    if (!scene)
        return;
    for (cv_id b = 0; b < scene->node_count; b++) {
        g_free(scene->nodes[b].name);
        g_free(scene->nodes[b].figures);
        g_free(scene->nodes[b].tooltip);
        g_array_unref(scene->nodes[b].lines);
    }
    for (cv_id a = 0; a < scene->edge_count; a++) {
        g_free(scene->edges[a].label);
        g_free(scene->edges[a].tooltip);
    }
    g_array_unref(scene->header);
    g_array_unref(scene->key);
    g_array_unref(scene->legend);
    g_free(scene->key_title.text);
    g_free(scene->coverage);
    g_free(scene->nodes);
    g_free(scene->node_order);
    g_free(scene->edges);
    g_free(scene);
}
