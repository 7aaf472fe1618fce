#include "output/picture.h"
#include "output/fit.h"

#include <math.h>

enum { DEFAULT_BUDGET = 40, HOT_KERNEL_FUNCTIONS = 5 };
enum { MOST_BY_DEFAULT = 18, MOST_ON_A_PAGE = 48, MOST_ON_A_POSTER = 200 };
enum { CLASSIC_DPI = 96, REPORT_DPI = 144, PAGE_DPI = 200 };

cv_pruning cv_pruning_from(const cv_output_settings *settings, const cv_graph *graph)
{
    const cv_pruning_options *given = &settings->pruning;
    bool has_thresholds = given->node_percent >= 0 || given->edge_percent >= 0;
    bool has_page = settings->appearance.page_width > 0;
    /* Without any cost, thresholds can drop nothing, so the budget stays unless all is wanted. */
    bool has_cost = graph->total > 0 || given->node_percent == 0;
    cv_pruning pruning = {
        .node_share = (given->node_percent < 0 ? 0.5 : given->node_percent) / 100,
        .edge_share = (given->edge_percent < 0 ? 0.1 : given->edge_percent) / 100,
        .thresholds_only =
            settings->appearance.theme->classic && given->max_nodes <= 0 && !has_page && has_cost,
    };
    if (given->max_nodes >= 0)
        pruning.max_nodes = (uint32_t)given->max_nodes;
    else if (!pruning.thresholds_only && !(has_thresholds && has_cost))
        pruning.max_nodes = DEFAULT_BUDGET;
    pruning.tidy = (pruning.max_nodes || has_page) && given->edge_percent < 0;
    return pruning;
}

/* Says it once, however many files are written. `code` may be NULL. */
G_GNUC_PRINTF(3, 4)
static void warn(const cv_outputs *outputs, const char *code, const char *format, ...)
{
    g_autoptr(GString) text = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    g_string_vprintf(text, format, arguments);
    va_end(arguments);
    cv_warnings_add(outputs->warnings, code, text->str, true);
}

static void check_text_size(const cv_outputs *outputs, double text_size)
{
    if (text_size < CV_LEGIBLE_SIZE)
        warn(outputs, "small-text",
             "even the hottest functions fit only with text of %.1f pt; give --fit a larger page "
             "or none, or try --no-header",
             floor(10 * text_size) / 10);
}

static bool lay_out(cv_outputs *outputs, const cv_picture *picture, GError **error)
{
    const cv_scene *scene = picture->scene;
    if (scene->node_count > CV_MAX_PICTURE_NODES) {
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "the picture would have %u functions, over the limit of 2,000; raise -n, set "
                    "--max-nodes, or write DOT",
                    scene->node_count);
        return false;
    }
    cv_text dot = {picture->dot->str, picture->dot->len};
    cv_layout_result result;
    outputs->laid_out = NULL;
    if (!cv_renderer_lay_out(outputs->renderer, dot, !scene->theme->classic, &result, error))
        return false;
    outputs->laid_out = picture;
    if (scene->is_placed && scene->page_width > 0)
        check_text_size(outputs,
                        scene->smallest_text * MIN(scene->page_width / result.extent.width,
                                                   scene->page_height / result.extent.height));
    return true;
}

static bool fits_by_default(const cv_output_settings *settings)
{
    const cv_appearance *appearance = &settings->appearance;
    const cv_pruning_options *given = &settings->pruning;
    return !appearance->theme->classic && !appearance->no_page && appearance->page_width == 0 &&
           given->node_percent < 0 && given->edge_percent < 0 && given->max_nodes < 0;
}

/* The default page shows what matters; a page that the user asks for is filled. */
static cv_pruning pruning_for_picture(const cv_output_settings *settings, const cv_graph *graph)
{
    const cv_appearance *appearance = &settings->appearance;
    cv_pruning pruning = cv_pruning_from(settings, graph);
    if (fits_by_default(settings)) {
        pruning.selective = true;
        pruning.max_nodes = MOST_BY_DEFAULT;
    } else if (appearance->page_width > 0) {
        double pages =
            appearance->page_width * appearance->page_height / (CV_A4_WIDTH * CV_A4_HEIGHT);
        double most = settings->pruning.max_nodes > 0 ? settings->pruning.max_nodes
                                                      : MOST_ON_A_PAGE * MAX(pages, 1);
        pruning.max_nodes = (uint32_t)MIN(most, MOST_ON_A_POSTER);
    }
    return pruning;
}

static bool wants_simplifying(const cv_outputs *outputs, const cv_pruning *pruning)
{
    bool wants_everything = pruning->node_share == 0 && !pruning->max_nodes;
    return !outputs->settings->appearance.theme->classic && !wants_everything;
}

/* Makes what `outputs` keeps of the report in plainer form, unless that is done already. */
static bool simplify(cv_outputs *outputs, GError **error)
{
    const cv_comparison *comparison = outputs->report.comparison;
    if (!comparison && !outputs->simplified) {
        outputs->plain_copy = cv_graph_simplify(outputs->report.graph, HOT_KERNEL_FUNCTIONS);
        outputs->simplified = outputs->plain_copy ? outputs->plain_copy : outputs->report.graph;
    }
    if (comparison && !outputs->simplified_comparison)
        outputs->simplified_comparison = cv_comparison_simplify(comparison, error);
    return outputs->simplified || outputs->simplified_comparison;
}

static cv_view *create_view(cv_outputs *outputs, const cv_pruning *pruning, GError **error)
{
    const cv_graph *graph = outputs->report.graph;
    const cv_comparison *comparison = outputs->report.comparison;
    if (wants_simplifying(outputs, pruning)) {
        if (!simplify(outputs, error))
            return NULL;
        graph = outputs->simplified;
        comparison = outputs->simplified_comparison;
    }
    return cv_view_create(comparison ? comparison->graph : graph, comparison, pruning);
}

static cv_source_costs *lines_for_hot_spots(const cv_outputs *outputs, const cv_view *view)
{
    for (cv_id n = 0; n < view->node_count && !outputs->settings->appearance.theme->classic; n++)
        if (view->nodes[n].hot_rank)
            return cv_graph_lines(outputs->report.graph);
    return NULL;
}

static bool fit_to_page(cv_outputs *outputs, cv_drawing *drawing, GError **error)
{
    cv_fit_by_estimate(drawing);
    double text_size = CV_LEGIBLE_SIZE;
    if (outputs->renderer && !cv_fit_by_layout(drawing, outputs->renderer, &text_size, error))
        return false;
    outputs->laid_out = outputs->renderer ? &outputs->graph : NULL;
    check_text_size(outputs, text_size);
    return true;
}

static cv_appearance appearance_from(const cv_output_settings *settings)
{
    cv_appearance appearance = settings->appearance;
    appearance.no_header |= appearance.theme->classic && !settings->has_title;
    if (fits_by_default(settings)) {
        appearance.page_width = CV_A4_WIDTH;
        appearance.page_height = CV_A4_HEIGHT;
    }
    return appearance;
}

static cv_scene *compose_graph(cv_outputs *outputs, GError **error)
{
    const cv_output_settings *settings = outputs->settings;
    cv_drawing drawing = {.report = &outputs->report, .appearance = appearance_from(settings)};
    cv_pruning pruning = pruning_for_picture(settings, outputs->report.graph);
    if (!(drawing.view = create_view(outputs, &pruning, error)))
        return NULL;
    g_autoptr(cv_source_costs) lines = lines_for_hot_spots(outputs, drawing.view);
    drawing.lines = lines;
    cv_drawing_update(&drawing);
    if (drawing.appearance.page_width > 0 && !fit_to_page(outputs, &drawing, error))
        g_clear_pointer(&drawing.scene, cv_scene_destroy);
    cv_view_destroy(drawing.view);
    return drawing.scene;
}

static bool check_stacks(const cv_report *report, GError **error)
{
    const cv_graph *graph = report->newest;
    const char *subject = report->comparison ? "the new profile" : "this profile";
    if (!graph->tree && !graph->profile->frame_count)
        return cv_fail(error,
                       "--view flame needs call stacks, and %s %s; record with `callviz run` or "
                       "`perf record -g`, or leave out --view",
                       subject,
                       graph->edge_count ? "says only who calls whom, one call at a time"
                                         : "has none");
    return (graph->tree && graph->total > 0) ||
           cv_fail(error,
                   "--view flame has nothing to draw, as no stack in %s has any cost; choose "
                   "another --metric or --total, or widen the filters",
                   subject);
}

static cv_scene *compose_flame(cv_outputs *outputs, GError **error)
{
    const cv_output_settings *settings = outputs->settings;
    const cv_report *report = &outputs->report;
    if (!check_stacks(report, error))
        return NULL;
    cv_appearance appearance = appearance_from(settings);
    cv_pruning pruning = cv_pruning_from(settings, report->graph);
    pruning.max_nodes = (uint32_t)MAX(settings->pruning.max_nodes, 0);
    if (!wants_simplifying(outputs, &pruning))
        return cv_scene_create_flame(
            report, report->comparison ? report->comparison->sides[1].graph : report->graph,
            report->comparison, &pruning, &appearance);
    if (!simplify(outputs, error))
        return NULL;
    const cv_comparison *comparison = outputs->simplified_comparison;
    return cv_scene_create_flame(report,
                                 comparison ? comparison->plain_new_side : outputs->simplified,
                                 comparison, &pruning, &appearance);
}

const cv_picture *cv_picture_compose(cv_outputs *outputs, bool flame, GError **error)
{
    cv_picture *picture = flame ? &outputs->flame : &outputs->graph;
    if (picture->scene)
        return picture;
    picture->scene = flame ? compose_flame(outputs, error) : compose_graph(outputs, error);
    if (!picture->scene)
        return NULL;
    picture->dot = g_string_new(NULL);
    cv_write_dot(picture->dot, picture->scene);
    return picture;
}

GBytes *cv_picture_render(cv_outputs *outputs, bool flame, const char *type, GError **error)
{
    const cv_output_settings *settings = outputs->settings;
    const cv_picture *picture = cv_picture_compose(outputs, flame, error);
    if (!picture || (outputs->laid_out != picture && !lay_out(outputs, picture, error)))
        return NULL;
    if (cv_renderer_lacks_fonts(outputs->renderer))
        warn(outputs, "no-fonts",
             "no font is installed, so the picture's text is empty boxes or of the wrong size; "
             "install the packages fonts-liberation and fonts-dejavu-core");
    double dpi = settings->appearance.theme->classic ? CLASSIC_DPI : REPORT_DPI;
    dpi = picture->scene->page_width > 0 ? PAGE_DPI : dpi;
    dpi = settings->dpi > 0 ? settings->dpi : dpi;
    double used_dpi = dpi;
    GBytes *bytes = cv_renderer_render(outputs->renderer, type, dpi, &used_dpi, error);
    if (bytes && used_dpi < dpi)
        warn(outputs, "scaled-down",
             "the picture is scaled down from %g to %.1f dpi, to stay within the limits "
             "of 100 megapixels and 32,767 pixels a side; write SVG, or show fewer functions",
             dpi, used_dpi);
    return bytes;
}

static void finish_picture(cv_picture *picture)
{
    cv_scene_destroy(picture->scene);
    if (picture->dot)
        g_string_free(picture->dot, TRUE);
}

void cv_outputs_finish(cv_outputs *outputs)
{
    finish_picture(&outputs->graph);
    finish_picture(&outputs->flame);
    cv_graph_destroy(outputs->plain_copy);
    g_clear_pointer(&outputs->simplified_comparison, cv_comparison_destroy);
}
