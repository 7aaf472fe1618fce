/* Building a parsed name, part by part. */
#include "parse.h"

void cv_name_clear(cv_parsed_name *parsed)
{
    g_string_truncate(parsed->text, 0);
    g_array_set_size(parsed->parts, 1);
    *cv_name_last_part(parsed) = (cv_name_part){0};
}

void cv_name_append(cv_parsed_name *parsed, cv_text text)
{
    g_string_append_len(parsed->text, text.start, (gssize)text.length);
    cv_name_last_part(parsed)->length += text.length;
}

void cv_name_separate(cv_parsed_name *parsed, const char *separator)
{
    g_string_append(parsed->text, separator);
    cv_name_part next = {.start = parsed->text->len};
    g_array_append_val(parsed->parts, next);
}
