/* What both looks share: colours by cost or change, and costs in words. */
#include "output/scene/builder.h"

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
    const cv_function_change *change = &builder->view->comparison->functions[function];
    return builder->color_by == CV_COLOR_BY_TOTAL ? &change->total : &change->self;
}

cv_color cv_scene_change_fill(const cv_scene_builder *builder, const cv_change *change)
{
    const cv_comparison *comparison = builder->view->comparison;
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

unsigned cv_scene_cycle_number(const cv_scene_builder *builder, cv_id function)
{
    cv_id cycle = builder->graph->nodes[function].cycle;
    return cycle == CV_NONE ? 0 : builder->cycle_numbers[cycle];
}

cv_size cv_scene_room(const cv_scene *scene)
{
    /* DOT gives the size in hundredths of an inch, rounded down, and pads each side. */
    double scale = scene->smallest_text / CV_LEGIBLE_SIZE;
    return (cv_size){(scene->page_width - 1) * scale - 18, (scene->page_height - 1) * scale - 18};
}

cv_size cv_scene_node_size(const cv_scene_node *node)
{
    cv_size text = cv_lines_size(node->lines);
    return (cv_size){text.width + 14, text.height + 8};
}
