#include "readers/json/probe.h"

static cv_text after_space(cv_text text)
{
    while (text.length && g_ascii_isspace(text.start[0]))
        text = cv_text_after(text, 1);
    return text;
}

bool cv_json_starts_object(cv_text head)
{
    head = after_space(head);
    return cv_scan_literal(&head, "{") && cv_text_starts_with(after_space(head), "\"");
}

bool cv_json_starts_list_of_objects(cv_text head)
{
    head = after_space(head);
    return cv_scan_literal(&head, "[") && cv_text_starts_with(after_space(head), "{");
}

bool cv_json_has_key(cv_text head, const char *key)
{
    for (const char *found; (found = cv_text_find(head, key));) {
        head = after_space(cv_text_after(head, (size_t)(found - head.start) + strlen(key)));
        if (cv_text_starts_with(head, ":"))
            return true;
    }
    return false;
}
