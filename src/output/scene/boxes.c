/* The report look's boxes. */
#include "output/scene/stage.h"

/* In ems of the name. */
#define NAME_WIDTH 10.0
#define COMPACT_NAME_WIDTH 7.6
#define FULL_NAME_WIDTH 30.0
/* The note on hidden callees is for those that hold this much of the whole and of the function. */
#define HIDDEN_OF_WHOLE 0.03
#define HIDDEN_OF_TOTAL 0.25

static double text_room(const cv_stage *stage)
{
    return (stage->appearance->compact ? COMPACT_NAME_WIDTH : NAME_WIDTH) * stage->theme->name_size;
}

static bool is_group(const cv_function *function)
{
    return function->flags & CV_FUNCTION_GROUP;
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

static void add_name(const cv_stage *stage, cv_box *box, cv_id number, unsigned hot_rank)
{
    const cv_theme *theme = stage->theme;
    const cv_function *function = cv_graph_function(stage->graph, box->function);
    const cv_short_name *name = &stage->names[number];
    g_autofree char *scope = cv_printable(name->scope, CV_LONGEST_NAME);
    g_autofree char *base = cv_printable(name->base, CV_LONGEST_NAME);
    g_autofree char *library = *scope ? NULL : library_of(function);
    box->name = g_strconcat(scope, base, NULL);

    double width =
        stage->appearance->full_names ? FULL_NAME_WIDTH * theme->name_size : text_room(stage);
    cv_line small = {.size = theme->small_size,
                     .color = cv_theme_text_on(theme, box->fill, theme->muted_text)};
    cv_lines_add_name(box->lines, small, library ? library : scope, width);
    cv_line large = {.size = theme->name_size + (hot_rank ? 1 : 0),
                     .color = box->text,
                     .bold = !box->dashed,
                     .italic = box->dashed};
    cv_lines_add_name(box->lines, large, *base ? base : " ", width * large.size / theme->name_size);

    unsigned cycle = cv_stage_cycle_number(stage, box->function);
    cv_line *last = &g_array_index(box->lines, cv_line, box->lines->len - 1);
    g_autofree char *unmarked = last->text;
    if (cycle)
        last->text = g_strdup_printf("%s ↻%u", unmarked, cycle);
    else
        last->text = g_strconcat(
            unmarked, stage->graph->vertices[box->function].calls_itself ? " ↻" : "", NULL);
}

static void append_measure(const cv_stage *stage, GString *text, double cost, bool as_share,
                           bool as_cost)
{
    if (as_share)
        g_string_append(text, cv_format_share(cv_graph_share(stage->graph, cost)).text);
    if (as_cost)
        g_string_append_printf(text, as_share ? " (%s)" : "%s",
                               cv_stage_cost(stage, cost, NULL).text);
}

static char *describe_costs(const cv_stage *stage, const cv_vertex *vertex)
{
    unsigned labels = stage->appearance->labels;
    bool has_total = labels & (CV_LABEL_TOTAL_COST | CV_LABEL_TOTAL_SHARE);
    bool has_self = labels & (CV_LABEL_SELF_COST | CV_LABEL_SELF_SHARE);
    if (!labels) {
        labels = CV_LABEL_TOTAL_SHARE | CV_LABEL_SELF_SHARE;
        has_self = cv_graph_share(stage->graph, vertex->self) >= 0.0005;
        has_total = !has_self ||
                    strcmp(cv_format_share(cv_graph_share(stage->graph, vertex->total)).text,
                           cv_format_share(cv_graph_share(stage->graph, vertex->self)).text) != 0;
    }
    GString *text = g_string_new(NULL);
    if (has_total)
        append_measure(stage, text, vertex->total, labels & CV_LABEL_TOTAL_SHARE,
                       labels & CV_LABEL_TOTAL_COST);
    if (has_self) {
        cv_append_item(text, " · ", "self ");
        append_measure(stage, text, vertex->self, labels & CV_LABEL_SELF_SHARE,
                       labels & CV_LABEL_SELF_COST);
    }
    return g_string_free(text, FALSE);
}

static void add_changes(const cv_stage *stage, cv_box *box, cv_line style)
{
    const cv_comparison *comparison = stage->view->comparison;
    const cv_function_change *change = &comparison->functions[box->function];
    cv_words total = cv_format_change(comparison, &change->total);
    cv_words self = cv_format_change(comparison, &change->self);
    bool is_leaf = strcmp(total.text, self.text) == 0;
    box->figures = g_strconcat(is_leaf ? "self " : "", total.text, NULL);
    cv_lines_add(box->lines, style, "%s", box->figures);
    double whole = comparison->options.shares ? 1 : comparison->whole.before;
    if (!is_leaf && (change->self.verdict != CV_UNCHANGED ||
                     MAX(change->self.before, change->self.after) >= 0.01 * whole))
        cv_lines_add(box->lines, style, "self %s", self.text);
}

static char *describe_counts(const cv_stage *stage, cv_id f)
{
    const cv_vertex *vertex = &stage->graph->vertices[f];
    const cv_comparison *comparison = stage->view->comparison;
    GString *text = g_string_new(NULL);
    uint64_t before = comparison ? comparison->functions[f].calls_before : CV_UNKNOWN;
    if (vertex->calls != CV_UNKNOWN && before != CV_UNKNOWN &&
        strcmp(cv_format_count(before).text, cv_format_count(vertex->calls).text) != 0)
        g_string_append_printf(text, "%s → ", cv_format_count(before).text);
    if (vertex->calls != CV_UNKNOWN && (vertex->calls || text->len))
        g_string_append_printf(text, "%s×", cv_format_count(vertex->calls).text);
    if (stage->appearance->show_samples && stage->graph->metric->sampled)
        cv_append_item(text, " · ", "%.0f sample%s", vertex->samples,
                       round(vertex->samples) == 1 ? "" : "s");
    return g_string_free(text, FALSE);
}

static void add_figures(const cv_stage *stage, cv_box *box, const cv_view_node *node)
{
    const cv_theme *theme = stage->theme;
    const cv_graph *graph = stage->graph;
    const cv_comparison *comparison = stage->view->comparison;
    const cv_vertex *vertex = &graph->vertices[box->function];
    cv_line figures = {.size = theme->figure_size, .color = box->text};
    g_autofree char *counts = describe_counts(stage, box->function);
    if (comparison) {
        add_changes(stage, box, figures);
    } else if (graph->total > 0) {
        box->figures = describe_costs(stage, vertex);
        cv_lines_add(box->lines, figures, "%s", box->figures);
    } else {
        box->figures = g_strdup(counts);
    }

    cv_line small = {.size = theme->small_size,
                     .color = cv_theme_text_on(theme, box->fill, theme->muted_text)};
    cv_line tag = {.size = theme->small_size, .color = box->text, .bold = true};
    cv_line *last = &g_array_index(box->lines, cv_line, box->lines->len - 1);
    g_autofree char *joined = g_strconcat(last->text, " · ", counts, NULL);
    if (*counts && !comparison && graph->total > 0 &&
        cv_text_width(cv_text_of(joined), &figures) <= 1.12 * text_room(stage)) {
        g_free(last->text);
        last->text = g_steal_pointer(&joined);
    } else if (*counts) {
        cv_lines_add(box->lines, figures, "%s", counts);
    }
    if (node->hot_rank)
        cv_lines_add(box->lines, tag, "hot spot #%u", node->hot_rank);
    const cv_function_change *change = comparison ? &comparison->functions[box->function] : NULL;
    if (change && (change->added || change->removed))
        cv_lines_add(box->lines, tag, "%s", change->added ? "new" : "removed");
    small.italic = true;
    if (!comparison &&
        (node->stands_alone || cv_graph_share(graph, node->hidden_below) >= HIDDEN_OF_WHOLE) &&
        node->hidden_below > 0 && node->hidden_below >= HIDDEN_OF_TOTAL * vertex->total)
        cv_lines_add(box->lines, small,
                     stage->appearance->compact ? "%s hidden below" : "%s in hidden callees",
                     cv_format_share(cv_graph_share(graph, node->hidden_below)).text);
}

static void paint(const cv_stage *stage, cv_box *box, const cv_view_node *node)
{
    const cv_theme *theme = stage->theme;
    const cv_function *function = cv_graph_function(stage->graph, box->function);
    box->filled = true;
    box->dashed = is_group(function) && !(function->flags & CV_FUNCTION_KERNEL);
    if (box->dashed)
        box->fill = theme->background;
    else if (stage->view->comparison)
        box->fill = cv_stage_change_fill(stage, cv_stage_change(stage, box->function));
    else
        box->fill =
            cv_theme_fill(theme, cv_stage_heat(stage, box->function), stage->appearance->skew);
    box->text = cv_theme_text_on(theme, box->fill, theme->text);
    bool is_in_cycle = cv_stage_cycle_number(stage, box->function) > 0;
    box->border = is_in_cycle      ? theme->cycle_border
                  : node->hot_rank ? theme->hot_border
                                   : theme->border;
    box->border_width = node->hot_rank ? 1.8 : is_in_cycle ? 1.2 : 0.8;
    box->on_heaviest_path = node->on_heaviest_path;
}

void cv_stage_add_boxes(cv_stage *stage)
{
    for (cv_id n = 0; n < stage->view->node_count; n++) {
        const cv_view_node *node = &stage->view->nodes[n];
        cv_box *box = &stage->scene->boxes[n];
        paint(stage, box, node);
        add_name(stage, box, n, node->hot_rank);
        add_figures(stage, box, node);
    }
}
