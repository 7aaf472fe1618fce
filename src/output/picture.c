#include "output/picture.h"

#define A4_AREA 313000.0 /* of its text, in square points */
#define NEAR_MISS 0.8

enum { DEFAULT_BUDGET = 40, HOT_KERNEL_FUNCTIONS = 5 };
enum { FEWEST_ON_A_PAGE = 7, MOST_ON_A_PAGE = 48, MOST_ON_A_POSTER = 200, MOST_MISSES = 4 };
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

/* Returns how many functions could be shown without a budget. */
static uint32_t draw(cv_outputs *outputs, const cv_pruning *pruning, cv_direction direction)
{
    const cv_output_settings *settings = outputs->settings;
    cv_report report = outputs->report;
    const cv_comparison *comparison =
        outputs->simplified_comparison ? outputs->simplified_comparison : report.comparison;
    const cv_graph *graph = outputs->simplified ? outputs->simplified : report.graph;
    g_autoptr(cv_view) view =
        cv_view_create(comparison ? comparison->graph : graph, comparison, pruning);

    cv_appearance appearance = settings->appearance;
    appearance.direction = direction;
    appearance.compact = pruning->sparse;
    appearance.no_header |= appearance.theme->classic && !settings->has_title;
    g_clear_pointer(&outputs->scene, cv_scene_destroy);
    outputs->scene = cv_scene_create(&report, view, &appearance);
    cv_write_dot(g_string_truncate(outputs->dot, 0), outputs->scene);
    outputs->is_laid_out = false;
    return view->candidate_count;
}

static bool lay_out(cv_outputs *outputs, cv_extent *extent, GError **error)
{
    if (outputs->scene->node_count > CV_MAX_PICTURE_NODES) {
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "the picture would have %u functions, over the limit of 2,000; raise -n, set "
                    "--max-nodes, or write DOT",
                    outputs->scene->node_count);
        return false;
    }
    cv_text dot = {outputs->dot->str, outputs->dot->len};
    outputs->is_laid_out = cv_renderer_lay_out(outputs->renderer, dot, extent, error);
    return outputs->is_laid_out;
}

typedef struct {
    cv_direction direction;
    bool compact;
    uint32_t budget, shown;
    double text_size; /* of the smallest text, in points on the page */
} attempt;

static bool fits(const attempt *tried)
{
    return tried->text_size >= CV_LEGIBLE_SIZE;
}

static bool is_better(const attempt *a, const attempt *b)
{
    if (fits(a) != fits(b))
        return fits(a);
    return fits(a) && a->shown != b->shown ? a->shown > b->shown : a->text_size > b->text_size;
}

static bool try_budget(cv_outputs *outputs, cv_pruning pruning, attempt *next, attempt *best,
                       GError **error)
{
    pruning.max_nodes = next->budget;
    pruning.sparse = next->compact;
    draw(outputs, &pruning, next->direction);
    cv_extent extent;
    if (!lay_out(outputs, &extent, error))
        return false;
    const cv_scene *scene = outputs->scene;
    /* DOT gives the size in hundredths of an inch, rounded down. */
    double scale =
        MIN((scene->page_width - 1) / extent.width, (scene->page_height - 1) / extent.height);
    next->shown = scene->node_count;
    next->text_size = scene->smallest_text * MIN(scale, 1);
    if (is_better(next, best))
        *best = *next;
    return true;
}

/* A picture mostly grows with its budget, so halving finds about the largest that fits. As more
 * functions sometimes make a better layout, a few larger budgets are tried too. */
static bool search_direction(cv_outputs *outputs, const cv_pruning *pruning, cv_direction direction,
                             uint32_t most, attempt *best, GError **error)
{
    uint32_t low = fits(best) ? best->budget + 1 : MIN(most, FEWEST_ON_A_PAGE), high = most;
    while (low <= high) {
        attempt next = {direction, true, low + (high - low) / 3, 0, 0};
        if (!try_budget(outputs, *pruning, &next, best, error))
            return false;
        if (fits(&next))
            low = next.budget + 1;
        else
            high = next.budget - 1;
    }
    for (uint32_t misses = 0, budget = low + 1; misses < MOST_MISSES && budget <= most; budget++) {
        attempt next = {direction, true, budget, 0, 0};
        if (!try_budget(outputs, *pruning, &next, best, error))
            return false;
        if (next.text_size < NEAR_MISS * CV_LEGIBLE_SIZE)
            break;
        misses += !fits(&next);
    }
    return true;
}

static bool is_allowed(const cv_output_settings *settings, cv_direction direction)
{
    return settings->appearance.direction == CV_DIRECTION_AUTO ||
           settings->appearance.direction == direction;
}

static uint32_t most_on_page(cv_outputs *outputs, cv_pruning pruning)
{
    const cv_output_settings *settings = outputs->settings;
    double pages = settings->appearance.page_width * settings->appearance.page_height / A4_AREA;
    uint32_t most = settings->pruning.max_nodes > 0
                        ? pruning.max_nodes
                        : (uint32_t)MIN(MOST_ON_A_PAGE * MAX(pages, 1), MOST_ON_A_POSTER);
    pruning.max_nodes = 1;
    uint32_t candidates = draw(outputs, &pruning, CV_DIRECTION_DOWN);
    return CLAMP(candidates, 1, most);
}

static bool fit_to_page(cv_outputs *outputs, cv_pruning pruning, GError **error)
{
    const cv_output_settings *settings = outputs->settings;
    uint32_t most = most_on_page(outputs, pruning);
    attempt best = {CV_DIRECTION_DOWN, true, 0, 0, 0};
    /* A small graph may fit whole as it is, with no need to be made compact. */
    for (cv_direction way = CV_DIRECTION_DOWN; way <= CV_DIRECTION_ACROSS; way++)
        if (most <= MOST_ON_A_PAGE / 2 && is_allowed(settings, way) &&
            !try_budget(outputs, pruning, &(attempt){way, false, most, 0, 0}, &best, error))
            return false;
    for (cv_direction way = CV_DIRECTION_DOWN; way <= CV_DIRECTION_ACROSS; way++)
        if (is_allowed(settings, way) &&
            !search_direction(outputs, &pruning, way, most, &best, error))
            return false;
    if (!fits(&best))
        g_ptr_array_add(
            outputs->warnings,
            g_strdup_printf(
                "even the hottest functions fit only with text of %.1f pt; give --fit a "
                "larger page, or try --no-header or a smaller --max-nodes",
                best.text_size));
    pruning.max_nodes = best.budget;
    pruning.sparse = best.compact;
    draw(outputs, &pruning, best.direction);
    return true;
}

bool cv_picture_compose(cv_outputs *outputs, GError **error)
{
    if (outputs->scene)
        return true;
    const cv_output_settings *settings = outputs->settings;
    cv_report report = outputs->report;
    cv_pruning pruning = cv_pruning_from(settings, report.graph);
    bool has_page = settings->appearance.page_width > 0;
    bool wants_everything = pruning.node_share == 0 && !pruning.max_nodes && !has_page;
    outputs->dot = g_string_new(NULL);
    if (!settings->appearance.theme->classic && !wants_everything) {
        if (!report.comparison)
            outputs->simplified = cv_graph_simplify(report.graph, HOT_KERNEL_FUNCTIONS);
        else if (!(outputs->simplified_comparison =
                       cv_comparison_simplify(report.comparison, error)))
            return false;
    }
    if (has_page && outputs->renderer)
        return fit_to_page(outputs, pruning, error);
    draw(outputs, &pruning, settings->appearance.direction);
    return true;
}

GBytes *cv_picture_render(cv_outputs *outputs, const char *type, GError **error)
{
    const cv_output_settings *settings = outputs->settings;
    cv_extent extent;
    if (!cv_picture_compose(outputs, error) ||
        (!outputs->is_laid_out && !lay_out(outputs, &extent, error)))
        return NULL;
    double dpi = settings->appearance.theme->classic ? CLASSIC_DPI : REPORT_DPI;
    dpi = settings->appearance.page_width > 0 ? PAGE_DPI : dpi;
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
