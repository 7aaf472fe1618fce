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

static void add_report_look(cv_scene_builder *builder)
{
    uint32_t count = builder->view->node_count;
    g_autofree cv_id *functions = g_new0(cv_id, count + 1);
    for (cv_id n = 0; n < count; n++)
        functions[n] = builder->view->nodes[n].function;
    builder->names = cv_scene_names(builder->appearance, builder->graph, functions, count);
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
    g_string_printf(text, "%s of %s %s%s shown", cv_format_exact(shown).text,
                    cv_format_exact(all).text, cv_node_noun(builder->graph), all == 1 ? "" : "s");
    double percent = 100 * cv_graph_share(builder->graph, self);
    if (builder->comparison)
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

cv_scene *cv_scene_create(const cv_report *report, const cv_view *view,
                          const cv_source_costs *lines, const cv_appearance *appearance)
{
    cv_scene_builder builder = cv_scene_start(report, view->graph, view->comparison, appearance);
    g_autoptr(GArray) cycles = g_array_new(FALSE, FALSE, sizeof(cv_id));
    g_autofree unsigned *cycle_numbers = g_new0(unsigned, view->graph->cycle_count + 1);
    builder.view = view;
    builder.lines = lines;
    builder.cycles = cycles;
    builder.cycle_numbers = cycle_numbers;
    cv_scene *scene = builder.scene;
    scene->node_count = view->node_count;
    scene->nodes = g_new0(cv_scene_node, view->node_count + 1);
    scene->edges = g_new0(cv_scene_edge, view->edge_count + 1);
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
    g_autoptr(GPtrArray) notes = cv_scene_explain(&builder);
    if (!appearance->no_header)
        cv_scene_add_header(&builder, width, notes);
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
