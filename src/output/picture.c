#include "output/picture.h"
#include "output/fit.h"

/* The text area of A4, in points. */
#define A4_WIDTH (170 * 72 / 25.4)
#define A4_HEIGHT (229 * 72 / 25.4)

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

static bool lay_out(cv_outputs *outputs, GError **error)
{
    if (outputs->scene->node_count > CV_MAX_PICTURE_NODES) {
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "the picture would have %u functions, over the limit of 2,000; raise -n, set "
                    "--max-nodes, or write DOT",
                    outputs->scene->node_count);
        return false;
    }
    cv_text dot = {outputs->dot->str, outputs->dot->len};
    bool tidy = !outputs->scene->theme->classic;
    outputs->is_laid_out = cv_renderer_lay_out(outputs->renderer, dot, tidy, NULL, error);
    return outputs->is_laid_out;
}

static bool fits_by_default(const cv_output_settings *settings)
{
    const cv_appearance *appearance = &settings->appearance;
    const cv_pruning_options *given = &settings->pruning;
    return !appearance->theme->classic && !appearance->no_page && appearance->page_width == 0 &&
           given->node_percent < 0 && given->edge_percent < 0 && given->max_nodes < 0;
}

/* The default page shows what matters; a page that the user asks for is filled. */
static void choose_page(const cv_output_settings *settings, cv_appearance *appearance,
                        cv_pruning *pruning)
{
    if (fits_by_default(settings)) {
        appearance->page_width = A4_WIDTH;
        appearance->page_height = A4_HEIGHT;
        pruning->selective = true;
        pruning->max_nodes = MOST_BY_DEFAULT;
    } else if (appearance->page_width > 0) {
        double pages = appearance->page_width * appearance->page_height / (A4_WIDTH * A4_HEIGHT);
        double most = settings->pruning.max_nodes > 0 ? settings->pruning.max_nodes
                                                      : MOST_ON_A_PAGE * MAX(pages, 1);
        pruning->max_nodes = (uint32_t)MIN(most, MOST_ON_A_POSTER);
    }
}

static cv_view *create_view(cv_outputs *outputs, const cv_pruning *pruning, GError **error)
{
    const cv_graph *graph = outputs->report.graph;
    const cv_comparison *comparison = outputs->report.comparison;
    bool wants_everything = pruning->node_share == 0 && !pruning->max_nodes;
    if (!outputs->settings->appearance.theme->classic && !wants_everything) {
        if (!comparison)
            graph = outputs->simplified = cv_graph_simplify(graph, HOT_KERNEL_FUNCTIONS);
        else if (!(comparison = outputs->simplified_comparison =
                       cv_comparison_simplify(comparison, error)))
            return NULL;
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
    outputs->is_laid_out = outputs->renderer != NULL;
    if (text_size < CV_LEGIBLE_SIZE)
        g_ptr_array_add(
            outputs->warnings,
            g_strdup_printf(
                "even the hottest functions fit only with text of %.1f pt; give --fit a "
                "larger page, or try --no-header or a smaller --max-nodes",
                text_size));
    return true;
}

bool cv_picture_compose(cv_outputs *outputs, GError **error)
{
    if (outputs->scene)
        return true;
    const cv_output_settings *settings = outputs->settings;
    cv_drawing drawing = {.report = &outputs->report, .appearance = settings->appearance};
    drawing.appearance.no_header |= settings->appearance.theme->classic && !settings->has_title;
    cv_pruning pruning = cv_pruning_from(settings, outputs->report.graph);
    choose_page(settings, &drawing.appearance, &pruning);
    if (!(drawing.view = create_view(outputs, &pruning, error)))
        return false;
    g_autoptr(cv_source_costs) lines = lines_for_hot_spots(outputs, drawing.view);
    drawing.lines = lines;
    cv_drawing_update(&drawing);
    bool is_made = drawing.appearance.page_width == 0 || fit_to_page(outputs, &drawing, error);
    cv_view_destroy(drawing.view);
    outputs->scene = drawing.scene;
    outputs->dot = g_string_new(NULL);
    cv_write_dot(outputs->dot, outputs->scene);
    return is_made;
}

GBytes *cv_picture_render(cv_outputs *outputs, const char *type, GError **error)
{
    const cv_output_settings *settings = outputs->settings;
    if (!cv_picture_compose(outputs, error) || (!outputs->is_laid_out && !lay_out(outputs, error)))
        return NULL;
    double dpi = settings->appearance.theme->classic ? CLASSIC_DPI : REPORT_DPI;
    dpi = outputs->scene->page_width > 0 ? PAGE_DPI : dpi;
    dpi = settings->dpi > 0 ? settings->dpi : dpi;
    double used_dpi = dpi;
    GBytes *bytes = cv_renderer_render(outputs->renderer, type, dpi, &used_dpi, error);
    if (bytes && used_dpi < dpi)
        g_ptr_array_add(
            outputs->warnings,
            g_strdup_printf(
                "the picture is scaled down from %g to %.1f dpi, to stay within the limits "
                "of 100 megapixels and 32,767 pixels a side; write SVG, or show fewer functions",
                dpi, used_dpi));
    return bytes;
}

void cv_outputs_finish(cv_outputs *outputs)
{
    cv_scene_destroy(outputs->scene);
    cv_graph_destroy(outputs->simplified);
    g_clear_pointer(&outputs->simplified_comparison, cv_comparison_destroy);
    if (outputs->dot)
        g_string_free(outputs->dot, TRUE);
}
