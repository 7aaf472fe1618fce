#include "summary.h"
#include "parse.h"

void cv_name_bound(GString *text, size_t from, glong limit)
{
    const char *start = text->str + from, *end = text->str + text->len;
    if (g_utf8_strlen(start, end - start) <= limit)
        return;
    gssize head = g_utf8_offset_to_pointer(start, limit / 2) - text->str;
    gssize tail = g_utf8_offset_to_pointer(end, limit / 2 + 1 - limit) - text->str;
    g_string_erase(text, head, tail - head);
    g_string_insert(text, head, "…");
}

/* The innermost argument that holds `offset`. */
static cv_text argument_around(cv_text list, size_t offset)
{
    const char *end = list.start + list.length, *start = list.start + offset;
    for (size_t nesting = 0; start > list.start; start--) {
        if (nesting == 0 && strchr("<([,", start[-1]))
            break;
        if (strchr(">)]", start[-1]))
            nesting++;
        else if (strchr("<([", start[-1]))
            nesting--;
    }
    while (start < end && *start == ' ')
        start++;
    const char *stop = start;
    for (; stop < end && !strchr(">)],", *stop); stop++)
        if (strchr("<([", *stop))
            stop = MIN(cv_name_closing_bracket(stop, end), end - 1);
    return cv_text_between(start, stop);
}

char *cv_name_summarize(cv_text list, size_t difference, cv_summary way, bool is_parameters)
{
    if (list.length == 0)
        return g_strdup("");
    GString *brief = g_string_new(NULL);
    cv_text shown = way == CV_WHOLE_LIST ? list : argument_around(list, difference);
    if (shown.start > list.start)
        g_string_append(brief, "…");
    cv_name_append_brief(brief, shown, way == CV_ONE_QUALIFIED_ARGUMENT);
    if (is_parameters && shown.start + shown.length < list.start + list.length)
        g_string_append(brief, "…");
    if (way == CV_WHOLE_LIST && brief->len > CV_MAX_HINT)
        return g_string_free(brief, TRUE);
    cv_name_bound(brief, 0, CV_MAX_HINT);
    return g_string_free(brief, FALSE);
}
