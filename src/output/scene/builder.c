/* What every look shares: names, colours by cost or change, and costs in words. */
#include "output/scene/builder.h"

enum { LONGEST_FILE_NAME = 32 };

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

static void clear_swatch(void *swatch)
{
    g_free(((cv_swatch *)swatch)->label.text);
}

static cv_color_by choose_color_by(const cv_scene_builder *builder)
{
    if (builder->graph->total == 0 && !builder->comparison)
        return CV_COLOR_BY_CALLS;
    if (builder->appearance->color_by != CV_COLOR_BY_THEME)
        return builder->appearance->color_by;
    return builder->theme->classic ? CV_COLOR_BY_TOTAL : CV_COLOR_BY_SELF;
}

cv_scene_builder cv_scene_start(const cv_report *report, const cv_graph *graph,
                                const cv_comparison *comparison, const cv_appearance *appearance)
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
    cv_scene_builder builder = {.scene = scene,
                                .report = report,
                                .graph = graph,
                                .comparison = comparison,
                                .appearance = appearance,
                                .theme = appearance->theme};
    builder.color_by = choose_color_by(&builder);
    measure_extremes(&builder);
    return builder;
}

cv_short_name *cv_scene_names(const cv_appearance *appearance, const cv_graph *graph,
                              const cv_id *functions, uint32_t count)
{
    cv_short_name *names = cv_short_names_create(graph->functions, functions, count);
    /* Full names that are the same still need telling apart, as their short forms were. */
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (cv_id n = 0; appearance->full_names && n < count; n++) {
        const cv_function *function = cv_graph_function(graph, functions[n]);
        g_autofree char *name =
            appearance->strip ? cv_strip_name(function->name) : g_strdup(function->name);
        char *shown = cv_printable(name, CV_LONGEST_NAME - 20);
        unsigned repeat = GPOINTER_TO_UINT(g_hash_table_lookup(seen, shown)) + 1;
        cv_short_name_finish(&names[n]);
        names[n].scope = g_strdup("");
        if (function->flags & CV_FUNCTION_LINE)
            names[n].base = cv_name_with_line(shown, function);
        else
            names[n].base = repeat > 1 ? g_strdup_printf("%s #%u", shown, repeat) : g_strdup(shown);
        g_hash_table_insert(seen, shown, GUINT_TO_POINTER(repeat));
    }
    return names;
}

double cv_scene_heat(const cv_scene_builder *builder, cv_id function)
{
    const cv_node *node = &builder->graph->nodes[function];
    if (builder->color_by == CV_COLOR_BY_CALLS) {
        double whole = builder->theme->classic ? builder->most_calls : builder->all_calls;
        return node->calls == CV_UNKNOWN || whole == 0 ? 0 : (double)node->calls / whole;
    }
    if (builder->color_by == CV_COLOR_BY_TOTAL)
        return cv_graph_share(builder->graph, node->total);
    /* The classic ramp needs its whole range, so there the hottest function is 100%. */
    if (builder->theme->classic)
        return builder->most_self > 0 ? node->self / builder->most_self : 0;
    return cv_graph_share(builder->graph, node->self);
}

const cv_change *cv_scene_change(const cv_scene_builder *builder, cv_id function)
{
    const cv_function_change *change = &builder->comparison->functions[function];
    return builder->color_by == CV_COLOR_BY_TOTAL ? &change->total : &change->self;
}

cv_color cv_scene_change_fill(const cv_scene_builder *builder, const cv_change *change)
{
    const cv_comparison *comparison = builder->comparison;
    if (change->verdict == CV_UNCHANGED)
        return builder->theme->fills.values[0];
    double whole = comparison->options.shares ? 1 : comparison->whole.before;
    double size = fabs(change->after - change->before);
    size_t step = size >= 0.2 * whole ? 2 : size >= 0.05 * whole;
    return (change->verdict == CV_SLOWER ? &builder->theme->slower : &builder->theme->faster)
        ->values[step];
}

cv_words cv_scene_cost(const cv_scene_builder *builder, double cost, const char *fallback)
{
    const char *format =
        builder->appearance->time_format ? builder->appearance->time_format : fallback;
    if (!format)
        return cv_format_cost(cost, builder->graph->metric->unit);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* the option's parser has checked it */
    g_autofree char *text = g_strdup_printf(format, cost);
#pragma GCC diagnostic pop
    cv_words words;
    g_autofree char *printable = cv_printable(text, sizeof words.text / 4 - 2);
    g_strlcpy(words.text, printable, sizeof words.text);
    return words;
}

char *cv_scene_hottest_line(const cv_scene_builder *builder, cv_id function)
{
    if (!builder->lines || builder->graph->grain.lines)
        return NULL;
    const cv_source_line *line =
        cv_graph_hottest_line(builder->report->graph, builder->lines, function);
    if (!line || !line->file || !line->line)
        return NULL;
    const char *file = line->file;
    for (const char *at = file; *at; at++)
        file = *at == '/' || *at == '\\' ? at + 1 : file;
    g_autofree char *name = cv_printable(file, LONGEST_FILE_NAME);
    return g_strdup_printf("%s%s:%u", line->function == function ? "" : "from ", name, line->line);
}

unsigned cv_scene_cycle_number(const cv_scene_builder *builder, cv_id function)
{
    cv_id cycle = builder->graph->nodes[function].cycle;
    return cycle == CV_NONE ? 0 : builder->cycle_numbers[cycle];
}

cv_size cv_scene_room(const cv_scene *scene)
{
    /* DOT gives the size in hundredths of an inch, rounded down, and pads each side. */
    double scale = scene->smallest_text / CV_LEGIBLE_SIZE;
    return (cv_size){MAX((scene->page_width - 1) * scale - 18, 1),
                     MAX((scene->page_height - 1) * scale - 18, 1)};
}

cv_size cv_scene_node_size(const cv_scene_node *node)
{
    cv_size text = cv_lines_size(node->lines);
    return (cv_size){text.width + 14, text.height + 8};
}
