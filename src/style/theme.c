/* Reading theme files. */
#include "callviz/input.h"
#include "callviz/style.h"

enum { LONGEST_FILE = 1 << 20 };

extern const cv_embedded_file cv_theme_files[];

typedef enum { BASE, FONT, FLAG, NUMBER, COLOR, COLORS, CHANGE_COLORS, STEPS, HSL } value_kind;

typedef struct {
    const char *group, *name;
    value_kind kind;
    size_t field;
} theme_key;

#define IN(member) offsetof(cv_theme, member)

static const theme_key keys[] = {
    {"theme", "base", BASE, 0},
    {"theme", "font", FONT, IN(font)},
    {"theme", "background", COLOR, IN(background)},
    {"text", "color", COLOR, IN(text)},
    {"text", "muted", COLOR, IN(muted_text)},
    {"text", "inverse", COLOR, IN(inverse_text)},
    {"text", "warning", COLOR, IN(warning)},
    {"text", "title-size", NUMBER, IN(title_size)},
    {"text", "name-size", NUMBER, IN(name_size)},
    {"text", "figure-size", NUMBER, IN(figure_size)},
    {"text", "small-size", NUMBER, IN(small_size)},
    {"boxes", "steps", STEPS, IN(steps)},
    {"boxes", "fills", COLORS, IN(fills)},
    {"boxes", "border", COLOR, IN(border)},
    {"boxes", "hot-border", COLOR, IN(hot_border)},
    {"boxes", "cycle-border", COLOR, IN(cycle_border)},
    {"arrows", "color", COLOR, IN(arrow)},
    {"arrows", "heaviest", COLOR, IN(heaviest_arrow)},
    {"comparison", "slower", CHANGE_COLORS, IN(slower)},
    {"comparison", "faster", CHANGE_COLORS, IN(faster)},
    {"classic", "coldest", HSL, IN(coldest)},
    {"classic", "hottest", HSL, IN(hottest)},
    {"classic", "gamma", NUMBER, IN(gamma)},
    {"classic", "filled", FLAG, IN(filled)},
    {"classic", "text", COLOR, IN(classic_text)},
    {"classic", "smallest-font", NUMBER, IN(smallest_font)},
    {"classic", "largest-font", NUMBER, IN(largest_font)},
    {"classic", "thinnest-arrow", NUMBER, IN(thinnest_arrow)},
    {"classic", "thickest-arrow", NUMBER, IN(thickest_arrow)},
};

static const char *const expectations[] = {
    [FONT] = "a font's name",
    [FLAG] = "true or false",
    [NUMBER] = "a number above 0 and up to 200",
    [COLOR] = "a colour such as #B8321A",
    [COLORS] = "up to 12 colours such as #B8321A, with commas between them",
    [CHANGE_COLORS] = "three colours such as #B8321A, with commas between them",
    [STEPS] = "up to 11 rising percentages, with commas between them",
    [HSL] = "hue, saturation and lightness, each from 0 to 1, with commas between them",
};

const char *cv_theme_source(const char *name)
{
    g_autofree char *file_name = g_strconcat(name, ".ini", NULL);
    for (const cv_embedded_file *file = cv_theme_files; file->name; file++)
        if (strcmp(file->name, file_name) == 0)
            return file->text;
    return NULL;
}

static bool scan_color(cv_text *text, cv_color *color)
{
    uint64_t value = 0;
    size_t before = text->length;
    if (!cv_scan_literal(text, "#") || cv_text_starts_with(*text, "0x") ||
        !cv_scan_hex(text, &value))
        return false;
    size_t digits = before - text->length - 1;
    if (digits == 3)
        value = (value & 0xF00) * 0x1100 + (value & 0xF0) * 0x110 + (value & 0xF) * 0x11;
    *color = (cv_color)value;
    return digits == 3 || digits == 6;
}

static bool scan_separator(cv_text *text)
{
    bool is_spaced = cv_scan_blanks(text);
    bool is_marked = cv_scan_literal(text, ",") || cv_scan_literal(text, ";");
    /* "2,5" may be one number or two. */
    return cv_scan_blanks(text) || is_spaced || !text->length ||
           (is_marked && !cv_is_digit(text->start[0]));
}

static bool parse_colors(cv_text text, cv_color_list *list)
{
    for (list->count = 0; text.length; list->count++)
        if (list->count == CV_MAX_STEPS || !scan_color(&text, &list->values[list->count]) ||
            !scan_separator(&text))
            return false;
    return list->count > 0;
}

static bool parse_numbers(cv_text text, cv_number_list *list, double most, bool rising)
{
    /* With no space anywhere, commas can only be separators. */
    bool is_packed = !cv_text_find(text, " ");
    for (list->count = 0; text.length; list->count++) {
        double *value = &list->values[list->count];
        if (list->count == CV_MAX_STEPS - 1 || !cv_scan_number(&text, value) || *value > most ||
            (rising && *value <= (list->count ? value[-1] : 0)) ||
            !(scan_separator(&text) || is_packed))
            return false;
    }
    return true;
}

static bool parse_value(value_kind kind, cv_text text, void *field)
{
    switch (kind) {
    case BASE:
        return true;
    case FONT:
        g_free(*(char **)field);
        *(char **)field = g_strndup(text.start, text.length);
        return text.length > 0 && text.length < 200;
    case FLAG:
        *(bool *)field = cv_text_is(text, "true");
        return *(bool *)field || cv_text_is(text, "false");
    case NUMBER:
        return cv_scan_local_number(&text, field) && !text.length && *(double *)field > 0 &&
               *(double *)field <= 200;
    case COLOR:
        return scan_color(&text, field) && !text.length;
    case COLORS:
        return parse_colors(text, field);
    case CHANGE_COLORS:
        return parse_colors(text, field) && ((cv_color_list *)field)->count == CV_CHANGE_STEPS;
    case STEPS:
        return parse_numbers(text, field, 100, true);
    case HSL:
        return parse_numbers(text, field, 1, false) && ((cv_number_list *)field)->count == 3;
    }
    return false;
}

static bool apply_key(cv_theme *theme, const char *group, const char *name, const char *value,
                      GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (strcmp(keys[i].group, group) != 0)
            continue;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", keys[i].name);
        if (strcmp(keys[i].name, name) != 0)
            continue;
        if (parse_value(keys[i].kind, cv_text_trim(cv_text_of(value)),
                        (char *)theme + keys[i].field))
            return true;
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED, "[%s] %s = %s: expected %s", group, name,
                    value, expectations[keys[i].kind]);
        return false;
    }
    if (known->len)
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED, "[%s] %s: no such key; this section has %s",
                    group, name, known->str);
    else
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "[%s] %s: no such section; they are theme, text, boxes, arrows, comparison "
                    "and classic",
                    group, name);
    return false;
}

static bool apply_file(cv_theme *theme, GKeyFile *file, GError **error)
{
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++) {
        g_auto(GStrv) names = g_key_file_get_keys(file, *group, NULL, NULL);
        for (char **name = names; *name; name++) {
            g_autofree char *value = g_key_file_get_value(file, *group, *name, NULL);
            if (!apply_key(theme, *group, *name, value, error))
                return false;
        }
    }
    return true;
}

/* Built-in themes stand on `report` or `color`, and `color` on `report`, so this ends soon. */
static bool apply_text(cv_theme *theme, const char *text, const char *own_name, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_data(file, text, strlen(text), G_KEY_FILE_NONE, error))
        return false;
    g_autofree char *named = g_key_file_get_value(file, "theme", "base", NULL);
    const char *base = g_key_file_has_group(file, "classic") ? "color" : "report";
    base = named ? g_strstrip(named) : base;
    if (g_strcmp0(own_name, "color") == 0)
        base = "report";
    if (!cv_theme_source(base)) {
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "[theme] base = %s: expected report, dark, color, pink, gray, bw or print",
                    base);
        return false;
    }
    if (g_strcmp0(own_name, "report") != 0 &&
        !apply_text(theme, cv_theme_source(base), base, error))
        return false;
    theme->classic |= g_strcmp0(own_name, "color") == 0;
    return apply_file(theme, file, error);
}

static char *read_text(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_set_error(error, CV_ERROR, strpbrk(path, "/.") ? CV_ERROR_FAILED : CV_ERROR_USAGE,
                    "%s: no such theme or file; the themes are report, dark, color, pink, gray, "
                    "bw and print",
                    path);
        return NULL;
    }
    g_autoptr(cv_input) input = cv_input_open(path, error);
    if (!input)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    for (cv_text line; cv_input_next_line(input, &line);) {
        line = cv_text_trim(line);
        if (text->len > LONGEST_FILE || strlen(line.start) != line.length) {
            cv_input_fail(input, error, "a theme is a text file of at most 1 MiB");
            return NULL;
        }
        /* GKeyFile knows only # for comments. */
        g_string_append_printf(text, "%s\n", line.start[0] == ';' ? "" : line.start);
    }
    return cv_input_check(input, error) ? g_strdup(text->str) : NULL;
}

cv_theme *cv_theme_load(const char *name, GError **error)
{
    const char *built_in = cv_theme_source(name);
    g_autofree char *text = built_in ? NULL : read_text(name, error);
    if (!built_in && !text)
        return NULL;
    g_autoptr(cv_theme) theme = g_new0(cv_theme, 1);
    g_autoptr(GError) failure = NULL;
    if (!apply_text(theme, built_in ? built_in : text, built_in ? name : NULL, &failure)) {
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED, "%s: %s", name, failure->message);
        return NULL;
    }
    if (theme->fills.count != theme->steps.count + 1) {
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "%s: [boxes] fills has %u colours, but %u steps need %u; change one of them",
                    name, theme->fills.count, theme->steps.count, theme->steps.count + 1);
        return NULL;
    }
    return g_steal_pointer(&theme);
}

void cv_theme_destroy(cv_theme *theme)
{
    if (theme)
        g_free(theme->font);
    g_free(theme);
}
