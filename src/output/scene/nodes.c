/* The report look's boxes. */
#include "output/scene/builder.h"

/* In ems of the name. */
#define NAME_WIDTH 10.0
#define NAME_WIDTH_ON_PAGE 8.2
#define FULL_NAME_WIDTH 30.0
#define FULL_NAME_WIDTH_ON_PAGE 14.0
/* The note on hidden callees is for those that hold this much of the whole and of the function. */
#define HIDDEN_OF_WHOLE 0.03
#define HIDDEN_OF_TOTAL 0.25

static double text_room(const cv_scene_builder *builder)
{
    return (builder->scene->page_width > 0 ? NAME_WIDTH_ON_PAGE : NAME_WIDTH) *
           builder->theme->name_size;
}

static double name_room(const cv_scene_builder *builder)
{
    if (!builder->appearance->full_names)
        return text_room(builder);
    return (builder->scene->page_width > 0 ? FULL_NAME_WIDTH_ON_PAGE : FULL_NAME_WIDTH) *
           builder->theme->name_size;
}

static bool is_group(const cv_function *function)
{
    return cv_function_is_placeholder(function);
}

/* "libc" for "/usr/lib/libc-2.31.so", and nothing for the program itself. */
static char *library_of(const cv_function *function)
{
    if (function->flags & CV_FUNCTION_KERNEL)
        return is_group(function) ? NULL : g_strdup("kernel");
    if (!function->module)
        return NULL;
    g_autofree char *file = g_path_get_basename(function->module);
    g_autofree char *lower = g_ascii_strdown(file, -1);
    const char *suffix = strstr(lower, ".so");
    suffix = suffix ? suffix : strstr(lower, ".dll");
    suffix = suffix ? suffix : strstr(lower, ".dylib");
    if (!suffix)
        return function->name[0] == '[' && strcmp(file, function->name) != 0
                   ? cv_printable(file, 24)
                   : NULL;
    file[suffix - lower] = '\0';
    char *version = strrchr(file, '-');
    if (version && !version[1 + strspn(version + 1, "0123456789.")])
        *version = '\0';
    return cv_printable(file, 24);
}

static void add_name(const cv_scene_builder *builder, cv_scene_node *drawn, cv_id number,
                     unsigned hot_rank)
{
    const cv_theme *theme = builder->theme;
    const cv_function *function = cv_graph_function(builder->graph, drawn->function);
    const cv_short_name *name = &builder->names[number];
    g_autofree char *scope = cv_printable(name->scope, CV_LONGEST_NAME);
    g_autofree char *base = cv_printable(name->base, CV_LONGEST_NAME);
    g_autofree char *library = *scope ? NULL : library_of(function);
    drawn->name = g_strconcat(scope, base, NULL);

    double width = name_room(builder);
    cv_line small = {.size = theme->small_size,
                     .color = cv_theme_text_on(theme, drawn->fill, theme->muted_text)};
    cv_lines_add_name(drawn->lines, small, library ? library : scope, width);
    cv_line large = {.size = theme->name_size + (hot_rank ? 1 : 0),
                     .color = drawn->text,
                     .bold = !drawn->dashed,
                     .italic = drawn->dashed};
    cv_lines_add_name(drawn->lines, large, *base ? base : " ",
                      width * large.size / theme->name_size);

    unsigned cycle = cv_scene_cycle_number(builder, drawn->function);
    cv_line *last = &g_array_index(drawn->lines, cv_line, drawn->lines->len - 1);
    g_autofree char *unmarked = last->text;
    if (cycle)
        last->text = g_strdup_printf("%s ↻%u", unmarked, cycle);
    else
        last->text = g_strconcat(
            unmarked, builder->graph->nodes[drawn->function].calls_itself ? " ↻" : "", NULL);
}

static void append_measure(const cv_scene_builder *builder, GString *text, double cost,
                           bool uncertain, bool as_share, bool as_cost)
{
    if (as_share)
        g_string_append(
            text, cv_format_total_share(cv_graph_share(builder->graph, cost), uncertain).text);
    if (as_cost)
        g_string_append_printf(
            text, as_share ? " (%s)" : "%s",
            cv_mark_uncertain(cv_scene_cost(builder, cost, NULL), uncertain).text);
}

static char *describe_costs(const cv_scene_builder *builder, const cv_node *node)
{
    unsigned labels = builder->appearance->labels;
    bool has_total = labels & (CV_LABEL_TOTAL_COST | CV_LABEL_TOTAL_SHARE);
    bool has_self = labels & (CV_LABEL_SELF_COST | CV_LABEL_SELF_SHARE);
    if (!labels) {
        labels = CV_LABEL_TOTAL_SHARE | CV_LABEL_SELF_SHARE;
        has_self = cv_graph_share(builder->graph, node->self) >= 0.0005;
        has_total = !has_self || node->uncertain ||
                    strcmp(cv_format_share(cv_graph_share(builder->graph, node->total)).text,
                           cv_format_share(cv_graph_share(builder->graph, node->self)).text) != 0;
    }
    GString *text = g_string_new(NULL);
    if (has_total)
        append_measure(builder, text, node->total, node->uncertain, labels & CV_LABEL_TOTAL_SHARE,
                       labels & CV_LABEL_TOTAL_COST);
    if (has_self) {
        cv_append_item(text, " · ", "self ");
        append_measure(builder, text, node->self, false, labels & CV_LABEL_SELF_SHARE,
                       labels & CV_LABEL_SELF_COST);
    }
    return g_string_free(text, FALSE);
}

/* In a box, × is for calls, so it cannot mark a ratio too. */
static cv_words describe_change(const cv_comparison *comparison, const cv_change *change)
{
    cv_words words = cv_format_change(comparison, change);
    if (g_str_has_suffix(words.text, "×")) {
        words.text[strlen(words.text) - strlen("×")] = '\0';
        g_strlcat(words.text, "-fold", sizeof words.text);
    }
    return words;
}

static bool is_too_wide(const cv_scene_builder *builder, const GString *text, const cv_line *style)
{
    return builder->scene->page_width > 0 &&
           cv_text_width(cv_text_of(text->str), style) > 1.5 * text_room(builder);
}

/* On a page, a unit that is spelt out is left to the header, and a wide line is broken. */
static void add_change(const cv_scene_builder *builder, GArray *lines, cv_line style,
                       const char *change)
{
    g_autoptr(GString) text = g_string_new(change);
    g_autofree char *unit = g_strconcat(" ", builder->graph->metric->unit, NULL);
    if (builder->scene->page_width > 0 && strlen(unit) > strlen(" bytes"))
        g_string_replace(text, unit, "", 1);
    const char *mark = strstr(text->str, " ▲") ? strstr(text->str, " ▲") : strstr(text->str, " ▼");
    if (mark && is_too_wide(builder, text, &style)) {
        cv_lines_add(lines, style, "%.*s", (int)(mark - text->str), text->str);
        cv_lines_add(lines, style, "%s", mark + 1);
    } else {
        cv_lines_add(lines, style, "%s", text->str);
    }
}

static void add_changes(const cv_scene_builder *builder, cv_scene_node *drawn, cv_line style)
{
    const cv_comparison *comparison = builder->comparison;
    const cv_function_change *change = &comparison->functions[drawn->function];
    cv_words total = cv_mark_uncertain(describe_change(comparison, &change->total),
                                       builder->graph->nodes[drawn->function].uncertain);
    cv_words self = describe_change(comparison, &change->self);
    bool is_leaf = strcmp(total.text, self.text) == 0;
    drawn->figures = g_strconcat(is_leaf ? "self " : "", total.text, NULL);
    add_change(builder, drawn->lines, style, drawn->figures);
    g_autofree char *own = g_strconcat("self ", self.text, NULL);
    double whole = comparison->options.shares ? 1 : comparison->whole.before;
    if (!is_leaf && (change->self.verdict != CV_UNCHANGED ||
                     MAX(change->self.before, change->self.after) >= 0.01 * whole))
        add_change(builder, drawn->lines, style, own);
}

static char *describe_counts(const cv_scene_builder *builder, cv_id f)
{
    const cv_node *node = &builder->graph->nodes[f];
    const cv_comparison *comparison = builder->comparison;
    GString *text = g_string_new(NULL);
    uint64_t before = comparison ? comparison->functions[f].calls_before : CV_UNKNOWN;
    if (node->calls != CV_UNKNOWN && before != CV_UNKNOWN &&
        strcmp(cv_format_count(before).text, cv_format_count(node->calls).text) != 0)
        g_string_append_printf(text, "%s → ", cv_format_count(before).text);
    if (node->calls != CV_UNKNOWN && (node->calls || text->len))
        g_string_append_printf(text, "%s×", cv_format_count(node->calls).text);
    if (builder->appearance->show_samples && builder->graph->metric->sampled)
        cv_append_item(text, " · ", "%.0f sample%s", node->samples,
                       round(node->samples) == 1 ? "" : "s");
    return g_string_free(text, FALSE);
}

static bool is_inlined(const cv_graph *graph, cv_id f)
{
    for (uint32_t in = graph->first_in[f]; in < graph->first_in[f + 1]; in++)
        if (!graph->edges[graph->in_edges[in]].inlined)
            return false;
    return graph->first_in[f] < graph->first_in[f + 1];
}

static void add_figures(const cv_scene_builder *builder, cv_scene_node *drawn,
                        const cv_view_node *shown)
{
    const cv_theme *theme = builder->theme;
    const cv_graph *graph = builder->graph;
    const cv_comparison *comparison = builder->comparison;
    const cv_node *node = &graph->nodes[drawn->function];
    cv_line figures = {.size = theme->figure_size, .color = drawn->text};
    g_autofree char *counts = describe_counts(builder, drawn->function);
    if (comparison) {
        add_changes(builder, drawn, figures);
    } else if (graph->total > 0) {
        drawn->figures = describe_costs(builder, node);
        cv_lines_add(drawn->lines, figures, "%s", drawn->figures);
    } else {
        drawn->figures = g_strdup(counts);
    }

    cv_line small = {.size = theme->small_size,
                     .color = cv_theme_text_on(theme, drawn->fill, theme->muted_text)};
    cv_line tag = {.size = theme->small_size, .color = drawn->text, .bold = true};
    cv_line *last = &g_array_index(drawn->lines, cv_line, drawn->lines->len - 1);
    g_autofree char *joined = g_strconcat(last->text, " · ", counts, NULL);
    if (*counts && !comparison && graph->total > 0 &&
        cv_text_width(cv_text_of(joined), &figures) <= 1.12 * text_room(builder)) {
        g_free(last->text);
        last->text = g_steal_pointer(&joined);
    } else if (*counts) {
        cv_lines_add(drawn->lines, figures, "%s", counts);
    }
    if (shown->hot_rank) {
        cv_lines_add(drawn->lines, tag, "hot spot #%u", shown->hot_rank);
        g_autofree char *line = cv_scene_hottest_line(builder, drawn->function);
        if (line)
            cv_lines_add(drawn->lines, small, "%s", line);
    }
    const cv_function_change *change = comparison ? &comparison->functions[drawn->function] : NULL;
    if (change && (change->added || change->removed))
        cv_lines_add(drawn->lines, tag, "%s", change->added ? "new" : "removed");
    small.italic = true;
    if (is_inlined(graph, drawn->function))
        cv_lines_add(drawn->lines, small, "inlined");
    if (!comparison &&
        (shown->stands_alone || cv_graph_share(graph, shown->hidden_below) >= HIDDEN_OF_WHOLE) &&
        shown->hidden_below > 0 && shown->hidden_below >= HIDDEN_OF_TOTAL * node->total)
        cv_lines_add(
            drawn->lines, small, "%s in hidden callees",
            cv_format_total_share(cv_graph_share(graph, shown->hidden_below), node->uncertain)
                .text);
}

static void paint(const cv_scene_builder *builder, cv_scene_node *drawn, const cv_view_node *shown)
{
    const cv_theme *theme = builder->theme;
    const cv_function *function = cv_graph_function(builder->graph, drawn->function);
    drawn->filled = true;
    drawn->dashed = is_group(function) && !(function->flags & CV_FUNCTION_KERNEL);
    if (drawn->dashed)
        drawn->fill = theme->background;
    else if (builder->comparison)
        drawn->fill = cv_scene_change_fill(builder, cv_scene_change(builder, drawn->function));
    else
        drawn->fill = cv_theme_fill(theme, cv_scene_heat(builder, drawn->function),
                                    builder->appearance->skew);
    drawn->is_cold = drawn->dashed || drawn->fill == theme->fills.values[0];
    drawn->text = cv_theme_text_on(theme, drawn->fill, theme->text);
    bool is_in_cycle = cv_scene_cycle_number(builder, drawn->function) > 0;
    drawn->border = is_in_cycle       ? theme->cycle_border
                    : shown->hot_rank ? theme->hot_border
                                      : theme->border;
    drawn->border_width = shown->hot_rank ? 1.8 : is_in_cycle ? 1.2 : 0.8;
    drawn->on_heaviest_path = shown->on_heaviest_path;
}

void cv_scene_add_nodes(cv_scene_builder *builder)
{
    for (cv_id n = 0; n < builder->view->node_count; n++) {
        const cv_view_node *shown = &builder->view->nodes[n];
        cv_scene_node *drawn = &builder->scene->nodes[n];
        paint(builder, drawn, shown);
        add_name(builder, drawn, n, shown->hot_rank);
        add_figures(builder, drawn, shown);
    }
}
