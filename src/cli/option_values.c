/* The values that options take. */
#include "cli/option_table.h"
#include "cli/options.h"

#include <math.h>

#define POINTS_PER_MM (72 / 25.4)

const char *cv_parse_flag(G_GNUC_UNUSED const char *value, void *field)
{
    *(bool *)field = true;
    return NULL;
}

const char *cv_parse_yes(G_GNUC_UNUSED const char *value, void *field)
{
    *(cv_switch *)field = CV_YES;
    return NULL;
}

const char *cv_parse_no(G_GNUC_UNUSED const char *value, void *field)
{
    *(cv_switch *)field = CV_NO;
    return NULL;
}

const char *cv_parse_text(const char *value, void *field)
{
    *(const char **)field = value;
    return NULL;
}

const char *cv_parse_list(const char *value, void *field)
{
    char ***list = field;
    size_t length = cv_list_length(*list);
    *list = g_renew(char *, *list, length + 2);
    (*list)[length] = (char *)value;
    (*list)[length + 1] = NULL;
    return NULL;
}

/* Scripts for gprof2dot pass -z "$ROOT", and leave it empty for the whole graph. */
const char *cv_parse_globs(const char *value, void *field)
{
    return *value ? cv_parse_list(value, field) : NULL;
}

static bool read_number(const char *value, const char *suffix, double *number)
{
    char *end = NULL;
    *number = g_ascii_strtod(value, &end);
    return end != value && isfinite(*number) && (!*end || strcmp(end, suffix) == 0);
}

const char *cv_parse_percent(const char *value, void *field)
{
    double *percent = field;
    return read_number(value, "%", percent) && *percent >= 0 ? NULL : "a percentage, such as 0.5";
}

const char *cv_parse_positive(const char *value, void *field)
{
    double *number = field;
    return read_number(value, "", number) && *number > 0 ? NULL : "a number above 0";
}

const char *cv_parse_dpi(const char *value, void *field)
{
    double *dpi = field;
    return read_number(value, "", dpi) && *dpi >= 1 && *dpi <= 10000 ? NULL
                                                                     : "a number from 1 to 10000";
}

const char *cv_parse_count(const char *value, void *field)
{
    gint64 count = 0;
    if (!g_ascii_string_to_signed(value, 10, 0, G_MAXINT, &count, NULL))
        return "a whole number, 0 or more";
    *(int *)field = (int)count;
    return NULL;
}

const char *cv_parse_depth(const char *value, void *field)
{
    *(int *)field = -1;
    return strcmp(value, "-1") == 0 ? NULL : cv_parse_count(value, field);
}

const char *cv_parse_runs(const char *value, void *field)
{
    G_STATIC_ASSERT(CV_MAX_RUNS == 1000);
    const int *runs = field;
    return cv_parse_count(value, field) || *runs < 1 || *runs > CV_MAX_RUNS
               ? "a whole number from 1 to 1000"
               : NULL;
}

const char *cv_parse_format(const char *value, void *field)
{
    const cv_reader **reader = field;
    *reader = cv_reader_named(value);
    return *reader ? NULL : "one of the formats that --help lists";
}

/* The position of `value` among words that are separated by spaces, or -1. */
static int choose(const char *value, const char *choices)
{
    g_auto(GStrv) words = g_strsplit(choices, " ", -1);
    for (int i = 0; words[i]; i++)
        if (g_ascii_strcasecmp(words[i], value) == 0)
            return i;
    return -1;
}

const char *cv_parse_total(const char *value, void *field)
{
    int choice = choose(value, "callratios callstacks");
    *(bool *)field = choice == 0;
    return choice < 0 ? "callratios or callstacks" : NULL;
}

const char *cv_parse_color_by(const char *value, void *field)
{
    int choice = choose(value, "self total calls");
    *(cv_color_by *)field = (cv_color_by)(CV_COLOR_BY_SELF + choice);
    return choice < 0 ? "self, total or calls" : NULL;
}

const char *cv_parse_color_by_self(G_GNUC_UNUSED const char *value, void *field)
{
    return cv_parse_color_by("self", field);
}

const char *cv_parse_view(const char *value, void *field)
{
    int choice = choose(value, "graph flame");
    *(bool *)field = choice == 1;
    return choice < 0 ? "graph or flame" : NULL;
}

const char *cv_parse_grouping(const char *value, void *field)
{
    int choice = choose(value, "module file scope");
    *(cv_grouping *)field = (cv_grouping)(CV_BY_MODULE + choice);
    return choice < 0 ? "module, file or scope" : NULL;
}

const char *cv_parse_direction(const char *value, void *field)
{
    int choice = choose(value, "TB LR");
    *(cv_direction *)field = (cv_direction)(CV_DIRECTION_DOWN + choice);
    return choice < 0 ? "TB or LR" : NULL;
}

const char *cv_parse_collector(const char *value, void *field)
{
    int choice = choose(value, "sample gmon trace perf callgrind");
    *(cv_collector *)field = (cv_collector)(CV_COLLECTOR_SAMPLE + choice);
    return choice < 0 ? "sample, gmon, trace, perf or callgrind" : NULL;
}

const char *cv_parse_node_label(const char *value, void *field)
{
    int choice = choose(value, "self-time self-time-percentage total-time total-time-percentage");
    if (choice < 0)
        return "self-time, self-time-percentage, total-time or total-time-percentage";
    cv_appearance *appearance = field;
    unsigned label = (unsigned)CV_LABEL_SELF_COST << choice, *place = appearance->label_order;
    while (*place && *place != label)
        place++;
    *place = label;
    appearance->labels |= label;
    return NULL;
}

const char *cv_parse_time_format(const char *value, void *field)
{
    static const char shape[] = "^([^%]|%%)*%[-+ #0]*\\d{0,2}(\\.\\d{0,2})?l?[eEfFgG]([^%]|%%)*$";
    *(const char **)field = value;
    return g_regex_match_simple(shape, value, G_REGEX_RAW, 0)
               ? NULL
               : "text with one floating-point conversion, such as %.3f";
}

const char *cv_parse_page(const char *value, void *field)
{
    /* The text areas inside usual margins, and a 16:9 slide under its title. */
    static const char *const sizes[] = {"170x229mm", "165x229mm", "310x150mm"};
    cv_appearance *appearance = field;
    appearance->page_width = appearance->page_height = 0;
    appearance->no_page = choose(value, "none") == 0;
    if (appearance->no_page)
        return NULL;
    size_t choice = (size_t)choose(value, "a4 letter slide");
    cv_text text = cv_text_of(choice < G_N_ELEMENTS(sizes) ? sizes[choice] : value);
    double width = 0, height = 0;
    if (!cv_scan_number(&text, &width) || !cv_scan_literal(&text, "x") ||
        !cv_scan_number(&text, &height) || !cv_text_is(text, "mm") || MIN(width, height) < 10 ||
        MAX(width, height) > 10000)
        return "a4, letter, slide, none, or a size from 10 to 10000 mm such as 160x90mm";
    appearance->page_width = width * POINTS_PER_MM;
    appearance->page_height = height * POINTS_PER_MM;
    return NULL;
}
