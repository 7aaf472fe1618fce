#include "output/reports/html/drawings.h"
#include "output/picture.h"

static cv_page_picture picture_of(const cv_outputs *outputs, GBytes *svg)
{
    return (cv_page_picture){outputs->graph.scene,
                             {g_bytes_get_data(svg, NULL), g_bytes_get_size(svg)}};
}

static bool is_dark(const cv_theme *theme)
{
    return cv_color_contrast(theme->background, 0xFFFFFF) > cv_color_contrast(theme->background, 0);
}

/* From the first attribute of that name, which is the svg element's own. */
static double size_in(cv_text svg, const char *attribute)
{
    const char *found = g_strstr_len(svg.start, (gssize)svg.length, attribute);
    return found ? g_ascii_strtod(found + strlen(attribute), NULL) : 0;
}

static bool will_print(const cv_page_picture *drawing)
{
    const cv_scene *scene = drawing->scene;
    double scale = MIN(CV_A4_WIDTH / size_in(drawing->svg, "width=\""),
                       CV_A4_HEIGHT / size_in(drawing->svg, "height=\""));
    /* A fitted picture has been scaled down already, perhaps as far as it can be. */
    double text_size = scene->page_width > 0 ? CV_LEGIBLE_SIZE : scene->smallest_text;
    return !is_dark(scene->theme) && text_size * MIN(scale, 1) >= CV_LEGIBLE_SIZE;
}

bool cv_write_page(GString *out, cv_outputs *outputs, GError **error)
{
    g_autoptr(GBytes) svg = cv_picture_render(outputs, false, "svg", error);
    if (!svg)
        return false;
    cv_page_parts parts = {.picture = picture_of(outputs, svg),
                           .drawn = outputs->simplified_comparison
                                        ? outputs->simplified_comparison->graph
                                        : outputs->simplified,
                           .slicer = outputs->slicer};
    if (outputs->settings->shows_source)
        parts.source = (cv_source_request){
            &outputs->source_search,
            cv_pruning_from(outputs->settings, outputs->report.newest).node_share,
            outputs->warnings};
    if (will_print(&parts.picture)) {
        cv_write_html(out, &outputs->report, &parts);
        return true;
    }

    g_autoptr(cv_theme) light = cv_theme_load("report", NULL);
    g_autoptr(GArray) warnings = cv_warnings_create();
    cv_output_settings settings = *outputs->settings;
    settings.appearance.no_page = false;
    settings.appearance.page_width = CV_A4_WIDTH;
    settings.appearance.page_height = CV_A4_HEIGHT;
    if (is_dark(settings.appearance.theme))
        settings.appearance.theme = light;
    cv_outputs paper = {.report = outputs->report,
                        .settings = &settings,
                        .renderer = outputs->renderer,
                        .warnings = warnings};
    outputs->laid_out = NULL; /* Graphviz holds one layout at a time */
    g_autoptr(GBytes) printed = cv_picture_render(&paper, false, "svg", error);
    if (printed) {
        parts.printed = picture_of(&paper, printed);
        cv_write_html(out, &outputs->report, &parts);
    }
    cv_outputs_finish(&paper);
    return printed != NULL;
}
