/* The title, the summary, the colour key, and a legend for the marks that the picture uses. */
#include "output/scene/builder.h"

/* In points. */
#define NARROWEST 470.0
#define WIDEST 760.0
enum { MOST_WORDS = 45, WARNINGS_LISTED = 3 };

static void add_swatch(const cv_scene_builder *builder, cv_color fill, char *text)
{
    const cv_theme *theme = builder->theme;
    cv_swatch swatch = {{.text = text,
                         .size = theme->small_size,
                         .color = cv_theme_text_on(theme, fill, theme->text)},
                        fill};
    g_array_append_val(builder->scene->key, swatch);
}

static void add_key(const cv_scene_builder *builder, cv_line style)
{
    const cv_theme *theme = builder->theme;
    const char *part = builder->color_by == CV_COLOR_BY_TOTAL ? "total" : "self";
    const char *noun = cv_cost_noun(builder->graph->metric);
    builder->scene->key_title = style;
    if (builder->comparison) {
        static const char *const sizes[] = {"<5%", "≥5%", "≥20%"};
        builder->scene->key_title.text =
            g_strdup_printf(builder->comparison->options.shares ? "Fill = change in %s share"
                                                                : "Fill = %s change, of the whole",
                            part);
        for (unsigned i = CV_CHANGE_STEPS; i-- > 0;)
            add_swatch(builder, theme->faster.values[i], g_strconcat("▼", sizes[i], NULL));
        add_swatch(builder, theme->fills.values[0], g_strdup("same"));
        for (unsigned i = 0; i < CV_CHANGE_STEPS; i++)
            add_swatch(builder, theme->slower.values[i], g_strconcat("▲", sizes[i], NULL));
        return;
    }
    builder->scene->key_title.text = builder->color_by == CV_COLOR_BY_CALLS
                                         ? g_strdup("Fill = share of calls")
                                         : g_strdup_printf("Fill = %s %s", part, noun);
    for (unsigned i = 0; theme->steps.count && i < theme->fills.count; i++)
        add_swatch(
            builder, theme->fills.values[i],
            g_strdup_printf("%s%g%%", i ? "≥" : "<",
                            cv_theme_step_start(theme, MAX(i, 1), builder->appearance->skew)));
}

static unsigned count_words(const char *text)
{
    unsigned words = 0, letters = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        letters = g_unichar_isalpha(g_utf8_get_char(text)) ? letters + 1 : 0;
        words += letters == 2;
    }
    return words;
}

static unsigned count_header_words(const cv_scene *scene)
{
    unsigned words = scene->key_title.text ? count_words(scene->key_title.text) : 0;
    for (unsigned i = 0; i < scene->header->len; i++)
        words += count_words(g_array_index(scene->header, cv_line, i).text);
    for (unsigned i = 0; i < scene->key->len; i++)
        words += count_words(g_array_index(scene->key, cv_swatch, i).label.text);
    return words;
}

/* Notes come in order of need, and stop short of making the header a paragraph. */
static void add_legend(const cv_scene_builder *builder, cv_line style, double width,
                       GPtrArray *notes)
{
    if (builder->report->graph->folded)
        cv_notes_add(notes, "Libraries folded.");
    unsigned words = count_header_words(builder->scene);
    g_autoptr(GString) line = g_string_new(NULL);
    for (unsigned i = 0; i < notes->len; i++) {
        const char *note = notes->pdata[i];
        if (i && words + count_words(note) > MOST_WORDS)
            continue;
        words += count_words(note);
        double length =
            cv_text_width(cv_text_of(line->str), &style) + cv_text_width(cv_text_of(note), &style);
        if (length > width - style.size || *note == '\n') {
            note += *note == '\n';
            cv_lines_add_prose(builder->scene->legend, style, line->str, width);
            g_string_truncate(line, 0);
        }
        cv_append_item(line, " ", "%s", note);
    }
    cv_lines_add_prose(builder->scene->legend, style, line->str, width);
}

/* A warning in a few words. Its cause and its cure are on standard error. */
static char *brief_warning(const cv_report *report, const char *code)
{
    static const char *const phrases[][2] = {
        {"no-calls", "callers unknown"},         {"misattributed", "some cost misattributed"},
        {"missed-time", "some time missed"},     {"shared-libraries", "shared libraries missed"},
        {"threads", "call counts too low"},      {"waiting", "mostly waiting"},
        {"within-noise", "growth within noise"},
    };
    const cv_graph *graph = report->graph;
    if (!report->comparison && strcmp(code, "few-samples") == 0 && graph->samples > 0)
        return g_strdup_printf("%.0f sample%s: ±%.0f points", graph->samples,
                               round(graph->samples) == 1 ? "" : "s",
                               MIN(100, 98 / sqrt(graph->samples)));
    if (!report->comparison && graph->unrooted > 0 && strcmp(code, "truncated-stacks") == 0)
        return g_strdup_printf("%.0f%% of stacks truncated",
                               100 * cv_graph_share(graph, graph->unrooted));
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++)
        if (strcmp(code, phrases[i][0]) == 0)
            return g_strdup(phrases[i][1]);
    return g_strdelimit(cv_printable(code, 24), "-", ' ');
}

static void add_warnings(const cv_scene_builder *builder, cv_line style, double width)
{
    const cv_report *report = builder->report;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    unsigned regressions = report->comparison ? report->comparison->regressions->len : 0;
    if (regressions)
        cv_notes_add(notes, "%u regression%s", regressions, regressions > 1 ? "s" : "");
    const cv_run_figures *run = &report->newest->profile->run;
    if (run->known && run->status)
        cv_notes_add(notes, "exit status %d", run->status);
    for (unsigned i = 0; i < report->graph->warnings->len; i++) {
        const char *code = g_array_index(report->graph->warnings, cv_warning, i).code;
        g_autofree char *note = brief_warning(report, code);
        /* The summary names the metric, and the others are no fault of this picture. */
        if (strcmp(code, "other-metrics") != 0 &&
            !g_ptr_array_find_with_equal_func(notes, note, g_str_equal, NULL))
            g_ptr_array_add(notes, g_steal_pointer(&note));
    }
    g_autoptr(GString) line = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(notes->len, WARNINGS_LISTED); i++)
        g_string_append_printf(line, "%s%s", i ? " · " : "Warning: ", (char *)notes->pdata[i]);
    if (notes->len > WARNINGS_LISTED)
        g_string_append_printf(line, " · %u more", notes->len - WARNINGS_LISTED);
    cv_lines_add_prose(builder->scene->header, style, line->str, width);
}

void cv_scene_add_header(cv_scene_builder *builder, double width, GPtrArray *notes)
{
    cv_scene *scene = builder->scene;
    const cv_theme *theme = builder->theme;
    double most = scene->page_width > 0 ? MAX(0.95 * cv_scene_room(scene).width, 40) : WIDEST;
    width = MIN(MAX(0.9 * width, NARROWEST), most);
    g_autofree char *title = cv_printable(builder->report->title, 200);
    cv_lines_add_prose(scene->header,
                       (cv_line){.size = theme->title_size, .color = theme->text, .bold = true},
                       *title ? title : " ", width);
    if (theme->classic)
        return;

    cv_line small = {.size = theme->small_size, .color = theme->muted_text};
    g_autofree char *brief = cv_summary_brief(builder->report);
    g_autofree char *summary = g_strjoin(" · ", brief, scene->coverage, NULL);
    cv_lines_add_prose(scene->header, small, summary, most);
    width = MAX(width, cv_lines_size(scene->header).width);
    add_warnings(builder, (cv_line){.size = theme->small_size, .color = theme->warning}, width);
    add_key(builder, small);
    add_legend(builder, small, width, notes);
}
