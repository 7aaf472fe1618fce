/* From a view to a scene, and what both looks share. */
#include "output/scene/stage.h"

#define NARROWEST_HEADER 470.0
#define WIDEST_HEADER 760.0

double cv_stage_heat(const cv_stage *stage, cv_id function)
{
    const cv_vertex *vertex = &stage->graph->vertices[function];
    if (stage->color_by == CV_COLOR_BY_CALLS) {
        double whole = stage->theme->classic ? stage->most_calls : stage->all_calls;
        return vertex->calls == CV_UNKNOWN || whole == 0 ? 0 : (double)vertex->calls / whole;
    }
    if (stage->color_by == CV_COLOR_BY_TOTAL)
        return cv_graph_share(stage->graph, vertex->total);
    /* The classic ramp needs its whole range, so there the hottest function is 100%. */
    if (stage->theme->classic)
        return stage->most_self > 0 ? vertex->self / stage->most_self : 0;
    return cv_graph_share(stage->graph, vertex->self);
}

const cv_change *cv_stage_change(const cv_stage *stage, cv_id function)
{
    const cv_function_change *change = &stage->view->comparison->functions[function];
    return stage->color_by == CV_COLOR_BY_TOTAL ? &change->total : &change->self;
}

cv_color cv_stage_change_fill(const cv_stage *stage, const cv_change *change)
{
    const cv_comparison *comparison = stage->view->comparison;
    if (change->verdict == CV_UNCHANGED)
        return stage->theme->fills.values[0];
    double whole = comparison->options.shares ? 1 : comparison->whole.before;
    double size = fabs(change->after - change->before);
    size_t step = size >= 0.2 * whole ? 2 : size >= 0.05 * whole;
    return (change->verdict == CV_SLOWER ? &stage->theme->slower : &stage->theme->faster)
        ->values[step];
}

cv_words cv_stage_cost(const cv_stage *stage, double cost, const char *fallback)
{
    const char *format = stage->appearance->time_format ? stage->appearance->time_format : fallback;
    if (!format)
        return cv_format_cost(cost, stage->graph->metric->unit);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* the option's parser has checked it */
    g_autofree char *text = g_strdup_printf(format, cost);
#pragma GCC diagnostic pop
    cv_words words;
    g_autofree char *printable = cv_printable(text, sizeof words.text / 4 - 2);
    g_strlcpy(words.text, printable, sizeof words.text);
    return words;
}

unsigned cv_stage_cycle_number(const cv_stage *stage, cv_id function)
{
    cv_id cycle = stage->graph->vertices[function].cycle;
    return cycle == CV_NONE ? 0 : stage->cycle_numbers[cycle];
}

static int compare_cycles(const void *left, const void *right, void *data)
{
    const cv_cycle *cycles = data;
    float a = (float)cycles[*(const cv_id *)left].total,
          b = (float)cycles[*(const cv_id *)right].total;
    return (a < b) - (a > b);
}

static void number_cycles(cv_stage *stage)
{
    for (cv_id n = 0; n < stage->view->node_count; n++) {
        cv_id cycle = stage->graph->vertices[stage->view->nodes[n].function].cycle;
        if (cycle != CV_NONE && !stage->cycle_numbers[cycle]++)
            g_array_append_val(stage->cycles, cycle);
    }
    g_array_sort_with_data(stage->cycles, (GCompareDataFunc)compare_cycles, stage->graph->cycles);
    for (unsigned i = 0; i < stage->cycles->len; i++)
        stage->cycle_numbers[g_array_index(stage->cycles, cv_id, i)] = i + 1;
}

static void measure_extremes(cv_stage *stage)
{
    const cv_graph *graph = stage->graph;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        const cv_vertex *vertex = &graph->vertices[graph->order[i]];
        double calls = vertex->calls == CV_UNKNOWN ? 0 : (double)vertex->calls;
        stage->all_calls += calls;
        stage->most_calls = MAX(stage->most_calls, calls);
        stage->most_self = MAX(stage->most_self, vertex->self);
    }
}

/* Full names that are the same still need telling apart, as their short forms were. */
static void restore_full_names(cv_stage *stage)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (cv_id n = 0; n < stage->view->node_count; n++) {
        const cv_function *function =
            cv_graph_function(stage->graph, stage->view->nodes[n].function);
        g_autofree char *name =
            stage->appearance->strip ? cv_strip_name(function->name) : g_strdup(function->name);
        char *shown = cv_printable(name, CV_LONGEST_NAME - 20);
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(seen, shown)) + 1;
        cv_short_name_finish(&stage->names[n]);
        stage->names[n].scope = g_strdup("");
        if (function->flags & CV_FUNCTION_LINE)
            stage->names[n].base = g_strdup_printf("%s:%u", shown, function->line);
        else
            stage->names[n].base =
                count > 1 ? g_strdup_printf("%s #%u", shown, count) : g_strdup(shown);
        g_hash_table_insert(seen, shown, GUINT_TO_POINTER(count));
    }
}

static void add_report_look(cv_stage *stage)
{
    uint32_t count = stage->view->node_count;
    g_autofree cv_id *functions = g_new0(cv_id, count + 1);
    for (cv_id n = 0; n < count; n++)
        functions[n] = stage->view->nodes[n].function;
    stage->names = cv_short_names_create(stage->graph->profile, functions, count);
    if (stage->appearance->full_names)
        restore_full_names(stage);
    cv_stage_add_boxes(stage);
    cv_stage_add_arrows(stage);
    cv_short_names_destroy(stage->names, count);
}

static char *describe_coverage(const cv_stage *stage)
{
    uint32_t shown = 0, all = stage->report->graph->function_count;
    double self = 0;
    for (cv_id n = 0; n < stage->view->node_count; n++) {
        cv_id f = stage->view->nodes[n].function;
        shown += !(cv_graph_function(stage->graph, f)->flags & CV_FUNCTION_GROUP);
        self += stage->graph->vertices[f].self;
    }
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s of %s function%s shown", cv_format_exact(shown).text,
                    cv_format_exact(all).text, all == 1 ? "" : "s");
    double percent = 100 * cv_graph_share(stage->graph, self);
    if (stage->view->comparison)
        g_string_append(text, ", by change");
    else if (stage->graph->total > 0)
        g_string_append_printf(text, ", holding %.0f%% of self %s",
                               percent < 99.999 ? MIN(percent, 99) : percent,
                               cv_cost_noun(stage->graph->metric));
    return g_string_free(text, FALSE);
}

static double smallest_text(const cv_scene *scene)
{
    double size = scene->theme->classic ? INFINITY : scene->theme->small_size;
    for (cv_id b = 0; b < scene->box_count; b++)
        for (unsigned i = 0; i < scene->boxes[b].lines->len; i++)
            size = MIN(size, g_array_index(scene->boxes[b].lines, cv_line, i).size);
    for (cv_id a = 0; a < scene->arrow_count; a++)
        size = MIN(size, scene->arrows[a].label_size);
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
    scene->box_count = view->node_count;
    scene->boxes = g_new0(cv_box, view->node_count + 1);
    scene->arrows = g_new0(cv_arrow, view->edge_count + 1);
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
                          const cv_appearance *appearance)
{
    cv_scene *scene = create_empty(view, appearance);
    g_autoptr(GArray) cycles = g_array_new(FALSE, FALSE, sizeof(cv_id));
    g_autofree unsigned *cycle_numbers = g_new0(unsigned, view->graph->cycle_count + 1);
    cv_stage stage = {.scene = scene,
                      .report = report,
                      .view = view,
                      .graph = view->graph,
                      .appearance = appearance,
                      .theme = appearance->theme,
                      .color_by = choose_color_by(view, appearance),
                      .cycles = cycles,
                      .cycle_numbers = cycle_numbers};
    measure_extremes(&stage);
    number_cycles(&stage);
    for (cv_id n = 0; n < view->node_count; n++) {
        cv_id f = view->nodes[n].function;
        scene->boxes[n] = (cv_box){
            .function = f, .lines = cv_lines_create(), .tooltip = cv_stage_tooltip(&stage, f)};
        scene->boxes[n].identity = cv_graph_function(view->graph, f);
    }
    if (stage.theme->classic)
        cv_stage_add_classic(&stage);
    else
        add_report_look(&stage);
    scene->coverage = describe_coverage(&stage);
    scene->smallest_text = smallest_text(scene);

    double width = cv_stage_shape(&stage);
    width = CLAMP(0.9 * width, NARROWEST_HEADER, WIDEST_HEADER);
    if (scene->page_width > 0)
        width = MIN(width, 0.92 * scene->page_width * scene->smallest_text / CV_LEGIBLE_SIZE - 20);
    if (!appearance->no_header)
        cv_stage_add_header(&stage, MAX(width, 40));
    return scene;
}

void cv_scene_destroy(cv_scene *scene)
{
    if (!scene)
        return;
    for (cv_id b = 0; b < scene->box_count; b++) {
        g_free(scene->boxes[b].name);
        g_free(scene->boxes[b].figures);
        g_free(scene->boxes[b].tooltip);
        g_array_unref(scene->boxes[b].lines);
    }
    for (cv_id a = 0; a < scene->arrow_count; a++) {
        g_free(scene->arrows[a].label);
        g_free(scene->arrows[a].tooltip);
    }
    g_array_unref(scene->header);
    g_array_unref(scene->key);
    g_array_unref(scene->legend);
    g_free(scene->key_title.text);
    g_free(scene->coverage);
    g_free(scene->boxes);
    g_free(scene->box_order);
    g_free(scene->arrows);
    g_free(scene);
}
