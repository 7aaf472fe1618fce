/* Lines of text, and where to break them. */
#include "output/scene/builder.h"

static void clear_line(void *line)
{
    g_free(((cv_line *)line)->text);
}

GArray *cv_lines_create(void)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(cv_line));
    g_array_set_clear_func(lines, clear_line);
    return lines;
}

void cv_lines_add(GArray *lines, cv_line like, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    like.text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_array_append_val(lines, like);
}

void cv_append_item(GString *text, const char *separator, const char *format, ...)
{
    if (text->len)
        g_string_append(text, separator);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
}

void cv_notes_add(GPtrArray *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* In ems. */
static double character_width(gunichar c)
{
    if (c >= 0x80)
        return c == 0xB7 ? 0.3 : g_unichar_iswide(c) || c >= 0x2000 ? 1 : 0.6;
    if (strchr("ijl'|", (int)c))
        return 0.23;
    if (strchr(" .,:;!ftI/\\[]()r-{}*", (int)c))
        return 0.3;
    if (strchr("mwMW%@", (int)c))
        return 0.86;
    return g_ascii_isupper(c) ? 0.69 : 0.55;
}

double cv_text_width(cv_text text, const cv_line *style)
{
    double ems = 0;
    for (const char *at = text.start; at < text.start + text.length; at = g_utf8_next_char(at))
        ems += character_width(g_utf8_get_char(at));
    return ems * style->size * (style->bold ? 1.08 : 1);
}

cv_size cv_lines_size(const GArray *lines)
{
    cv_size size = {0, 0};
    for (unsigned i = 0; i < lines->len; i++) {
        const cv_line *line = &g_array_index(lines, cv_line, i);
        size.width = MAX(size.width, cv_text_width(cv_text_of(line->text), line));
        size.height += 1.2 * line->size;
    }
    return size;
}

/* What it costs to end a line that begins at `start` just before `at`, in widths of a line. */
typedef double break_cost(const char *start, const char *at);

#define INSIDE_WORD 2.0

static double prose_break(G_GNUC_UNUSED const char *start, const char *at)
{
    return at[-1] == ' ' ? 0 : INSIDE_WORD;
}

static double name_break(const char *start, const char *at)
{
    static const char joints[] = "_:./ ,;!";
    /* A line or a rest of one or two letters reads as a slip. */
    if (strchr(joints, *at) || at - start < (ptrdiff_t)strspn(start, joints) + 2 ||
        strnlen(at, 3) < 3)
        return INSIDE_WORD;
    if (strchr(joints, at[-1]) || *at == '(' || *at == '<' || (*at == '[' && at[1] != ']'))
        return 0;
    return g_ascii_islower(at[-1]) && g_ascii_isupper(*at) ? 0.8 : INSIDE_WORD;
}

/* The best place near `ideal` points along the text, and not past `most`. */
static const char *choose_break(const char *text, const cv_line *style, double ideal, double most,
                                break_cost *cost)
{
    const char *best = g_utf8_next_char(text);
    double width = 0, best_penalty = INFINITY;
    for (const char *at = text; *at;) {
        const char *next = g_utf8_next_char(at);
        width += cv_text_width(cv_text_between(at, next), style);
        at = next;
        if (width > most)
            break;
        double penalty = fabs(width - ideal) + (*at ? ideal * cost(text, at) : 0);
        if (penalty <= best_penalty) {
            best_penalty = penalty;
            best = at;
        }
    }
    return best;
}

void cv_lines_add_prose(GArray *lines, cv_line like, const char *text, double width)
{
    while (*text) {
        const char *end = choose_break(text, &like, width, width, prose_break);
        cv_lines_add(lines, like, "%.*s", (int)(end - text) - (end[-1] == ' '), text);
        text = end;
    }
}

void cv_lines_add_name(GArray *lines, cv_line like, const char *name, double width)
{
    /* A little too wide is better than a second line, and much too wide than a broken word. */
    double left = cv_text_width(cv_text_of(name), &like), usual = 1.15 * width;
    while (*name) {
        const char *end = left <= usual ? name + strlen(name)
                                        : choose_break(name, &like, left / ceil(left / usual),
                                                       2.5 * width, name_break);
        cv_lines_add(lines, like, "%.*s", (int)(end - name), name);
        left -= cv_text_width(cv_text_between(name, end), &like);
        name = end;
    }
}
