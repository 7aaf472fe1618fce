/* Short forms of one name on its own. */
#include "callviz/names.h"
#include "parse.h"

cv_short_name cv_short_name_take(cv_parsed_name parsed)
{
    size_t base = cv_name_last_part(&parsed)->start;
    cv_short_name result = {g_strndup(parsed.text->str, base), g_strdup(parsed.text->str + base)};
    cv_parsed_name_finish(&parsed);
    return result;
}

cv_short_name cv_shorten_name(const char *name)
{
    return cv_short_name_take(cv_parse_name(name));
}

void cv_short_name_finish(cv_short_name *name)
{
    g_clear_pointer(&name->scope, g_free);
    g_clear_pointer(&name->base, g_free);
}

char *cv_short_name_text(const char *name)
{
    cv_parsed_name parsed = cv_parse_name(name);
    char *text = g_strdup(parsed.text->str);
    cv_parsed_name_finish(&parsed);
    return text;
}

char *cv_template_name_text(const char *name)
{
    cv_parsed_name parsed = cv_parse_name(name);
    GString *text = g_string_new(parsed.text->str);
    for (unsigned i = 0; i < parsed.parts->len; i++) {
        cv_text arguments = cv_name_part_at(&parsed, i)->arguments;
        g_string_append_printf(text, "<%.*s>", (int)arguments.length,
                               arguments.length ? arguments.start : "");
    }
    cv_parsed_name_finish(&parsed);
    return g_string_free(text, false);
}

char *cv_strip_name(const char *name)
{
    if (!strpbrk(name, "(<"))
        return g_strdup(name);
    cv_parsed_name parsed = cv_parse_name(name);
    cv_name_append(&parsed, parsed.clone);
    char *text = g_strdup(parsed.is_path ? parsed.text->str : name);
    cv_parsed_name_finish(&parsed);
    return text;
}
