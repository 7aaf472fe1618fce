#include "callviz/model.h"

/* A thousand inputs with the same fault should not give a thousand lines. */
enum { MAX_WARNINGS_PER_CODE = 5 };

static void clear_warning(void *data)
{
    cv_warning *warning = data;
    g_free(warning->code);
    g_free(warning->message);
}

GArray *cv_warnings_create(void)
{
    GArray *warnings = g_array_new(FALSE, FALSE, sizeof(cv_warning));
    g_array_set_clear_func(warnings, clear_warning);
    return warnings;
}

void cv_warnings_add(GArray *warnings, const char *code, const char *message, bool derived)
{
    g_autofree char *text = g_utf8_make_valid(message, -1);
    unsigned same_code = 0;
    for (unsigned i = 0; i < warnings->len; i++) {
        const cv_warning *other = &g_array_index(warnings, cv_warning, i);
        if (strcmp(other->code, code) != 0)
            continue;
        if (strcmp(other->message, text) == 0 || ++same_code == MAX_WARNINGS_PER_CODE)
            return;
    }
    cv_warning warning = {g_utf8_make_valid(code, -1), g_steal_pointer(&text), derived};
    g_array_append_val(warnings, warning);
}

void cv_warnings_add_all(GArray *warnings, const GArray *more)
{
    for (unsigned i = 0; i < more->len; i++) {
        const cv_warning *warning = &g_array_index(more, cv_warning, i);
        cv_warnings_add(warnings, warning->code, warning->message, warning->derived);
    }
}

void cv_profile_warn(cv_profile *profile, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cv_warnings_add(profile->warnings, code, message, false);
}
