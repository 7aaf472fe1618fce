/* Numbers and users' text, as people read them. */
#include "callviz/names.h"
#include "callviz/output.h"

#include <inttypes.h>
#include <math.h>

G_GNUC_PRINTF(1, 2) static cv_words words(const char *format, ...)
{
    cv_words result;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    /* The cut may have fallen inside a character. */
    const char *end = NULL;
    g_utf8_validate(result.text, -1, &end);
    result.text[end - result.text] = '\0';
    return result;
}

cv_words cv_format_exact(uint64_t count)
{
    cv_words digits = words("%" PRIu64, count), result = {""};
    size_t length = strlen(digits.text), at = 0;
    for (size_t i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            result.text[at++] = ',';
        result.text[at++] = digits.text[i];
    }
    return result;
}

static cv_words three_digits(double value)
{
    if (value == 0 || value >= 1e15 || value < 0.01)
        return words("%.3g", value);
    if (value >= 999.5)
        return cv_format_exact((uint64_t)round(value));
    return words("%.*f", value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2, value);
}

typedef struct {
    double divisor;
    const char *prefix; /* joined to the number: "k", "M" */
    const char *unit;
} scale;

static scale scale_for(double value, const char *unit)
{
    if (strcmp(unit, "seconds") == 0) {
        if (value == 0 || value >= 0.9995)
            return (scale){1, "", "s"};
        if (value >= 0.9995e-3)
            return (scale){1e-3, "", "ms"};
        return value >= 0.9995e-6 ? (scale){1e-6, "", "µs"} : (scale){1e-9, "", "ns"};
    }
    static const char *const bytes[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    bool is_bytes = strcmp(unit, "bytes") == 0;
    double divisor = 1;
    size_t step = 0;
    while (step + 1 < G_N_ELEMENTS(bytes) && value / divisor >= 999.5 &&
           (is_bytes || value >= 1e4)) {
        divisor *= is_bytes ? 1024 : 1000;
        step++;
    }
    return is_bytes ? (scale){divisor, "", bytes[step]} : (scale){divisor, prefixes[step], unit};
}

static cv_words scaled(double value, scale by)
{
    if (by.divisor == 1 && strcmp(by.unit, "s") != 0 && value == floor(value) && value < 1e15)
        return cv_format_exact((uint64_t)value);
    return words("%s%s", three_digits(value / by.divisor).text, value > 0 ? by.prefix : "");
}

static bool is_counted_noun(const char *unit)
{
    static const char *const nouns[] = {"cycles",  "instructions", "bytes",
                                        "samples", "calls",        NULL};
    return g_strv_contains(nouns, unit);
}

cv_words cv_format_cost(double cost, const char *unit)
{
    scale by = scale_for(cost, unit);
    g_autofree char *name = cv_printable(by.unit, CV_LONGEST_UNIT);
    if (cost == 1 && is_counted_noun(name))
        name[strlen(name) - 1] = '\0';
    return words("%s %s", scaled(cost, by).text, name);
}

cv_words cv_format_costs(double before, double after, const char *unit)
{
    scale both = scale_for(MAX(before, after), unit);
    bool are_apart = MIN(before, after) > 0 && MIN(before, after) < 0.1 * both.divisor;
    scale first = are_apart ? scale_for(before, unit) : both;
    scale second = are_apart ? scale_for(after, unit) : both;
    bool share_unit = strcmp(first.unit, second.unit) == 0;
    g_autofree char *name = cv_printable(second.unit, CV_LONGEST_UNIT);
    return words("%s → %s %s",
                 share_unit ? scaled(before, first).text : cv_format_cost(before, unit).text,
                 scaled(after, second).text, name);
}

cv_words cv_format_count(uint64_t count)
{
    return scaled((double)count, scale_for((double)count, ""));
}

cv_words cv_format_share(double share)
{
    if (share <= 0)
        return words("0%%");
    if (share < 0.0005)
        return words("<0.1%%");
    return share >= 0.9995 && share < 1.0005 ? words("100%%") : words("%.1f%%", 100 * share);
}

cv_words cv_mark_uncertain(cv_words total, bool uncertain)
{
    return uncertain ? words("~%s", total.text) : total;
}

cv_words cv_format_total_share(double share, bool uncertain)
{
    return uncertain ? words("~%.0f%%", 100 * share) : cv_format_share(share);
}

cv_words cv_format_change(const cv_comparison *comparison, const cv_change *change)
{
    /* The whole is always absolute: as a share it would be 100% on both sides. */
    bool shares = comparison->options.shares && change != &comparison->whole;
    cv_words values =
        shares ? words("%s → %s", cv_format_share(change->before).text,
                       cv_format_share(change->after).text)
               : cv_format_costs(change->before, change->after, comparison->graph->metric->unit);
    if (change->verdict == CV_UNCHANGED)
        return values;
    const char *mark = change->verdict == CV_SLOWER ? "▲" : "▼";
    double difference = fabs(change->after - change->before);
    if (shares)
        return words("%s %s %.1f pts", values.text, mark, 100 * difference);
    if (change->before == 0)
        return words("%s %s", values.text, mark);
    double percent = 100 * difference / change->before;
    if (percent >= 1000)
        return words("%s %s %s×", values.text, mark,
                     three_digits(change->after / change->before).text);
    return words("%s %s %.*f%%", values.text, mark, percent < 9.95, percent);
}

static bool is_unprintable(gunichar c)
{
    bool reorders = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    bool is_non_character = (c & 0xFFFE) == 0xFFFE || (c >= 0xFDD0 && c <= 0xFDEF);
    return c < 0x20 || (c >= 0x7F && c <= 0x9F) || c == 0x2028 || c == 0x2029 || reorders ||
           is_non_character;
}

char *cv_printable(const char *text, size_t most)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_sized_new(most ? MIN(most, 256) : strlen(valid));
    size_t count = 0;
    for (const char *at = valid; *at; count++) {
        const char *next = g_utf8_next_char(at);
        gunichar c = g_utf8_get_char(at);
        if (most && count + 1 >= most && *next) {
            g_string_append(out, "…");
            break;
        }
        if (is_unprintable(c)) {
            size_t before = out->len;
            g_string_append_printf(out, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
            count += out->len - before - 1;
        } else {
            g_string_append_len(out, at, next - at);
        }
        at = next;
    }
    return g_string_free(out, FALSE);
}

const char *cv_cost_noun(const cv_metric *metric)
{
    if (is_counted_noun(metric->unit))
        return metric->unit;
    return strcmp(metric->unit, "seconds") == 0 ? "time" : "cost";
}

char *cv_name_with_line(const char *name, const cv_function *function)
{
    g_autofree char *suffix = function->flags & CV_FUNCTION_LINE ? cv_line_suffix(function) : NULL;
    g_autofree char *printable = suffix ? cv_printable(suffix, 200) : NULL;
    return g_strconcat(name, printable, NULL);
}

char *cv_place_text(const char *file, uint32_t line)
{
    g_autofree char *suffix = cv_line_suffix(&(cv_function){.file = file, .line = line});
    return cv_printable(suffix + (*suffix == ' '), 200);
}

char *cv_path_for_people(const char *path)
{
    g_autofree char *current = g_get_current_dir();
    size_t length = strlen(current);
    bool is_inside = strncmp(path, current, length) == 0 && path[length] == '/';
    return cv_printable(is_inside ? path + length + 1 : path, 300);
}
