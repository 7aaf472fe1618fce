/* What both JSON formats read alike. */
#include "readers/json/document.h"

#include <math.h>

static uint32_t small_or_zero(uint64_t value)
{
    return value <= UINT32_MAX ? (uint32_t)value : 0;
}

bool cv_json_add_functions(cv_json_document *document, const GArray *list, GError **error)
{
    cv_profile *profile = document->reading->profile;
    for (uint32_t i = 0; i < cv_json_length(list) && !profile->error; i++) {
        const cv_json_function *given = &g_array_index(list, cv_json_function, i);
        if (!given->name && isfinite(document->callviz))
            return cv_input_fail(document->reading->input, error,
                                 "item %u of \"functions\" has no name; give it one", i);
        uint32_t flags = (given->kernel == CV_JSON_TRUE ? CV_FUNCTION_KERNEL : 0U) |
                         (given->one_line == CV_JSON_TRUE ? CV_FUNCTION_LINE : 0U) |
                         (given->group == CV_JSON_TRUE ? CV_FUNCTION_GROUP : 0U);
        profile->saved_by_line |= given->one_line == CV_JSON_TRUE;
        cv_profile_add_function(
            profile, &(cv_function_text){cv_text_of(given->name), cv_text_of(given->file),
                                         cv_text_of(given->module), cv_text_of(given->process),
                                         small_or_zero(given->line), small_or_zero(given->ordinal),
                                         flags, true});
    }
    return !profile->error;
}

cv_id cv_json_location_of(const cv_json_document *document, cv_id id)
{
    cv_profile *profile = document->reading->profile;
    const cv_function *function = &profile->functions[id];
    uint32_t line = function->flags & CV_FUNCTION_LINE ? function->line : 0;
    return cv_profile_add_location(profile, id, function->file, line, CV_NONE);
}

bool cv_json_costs_agree(double a, double b)
{
    return fabs(a - b) <= 1e-5 * MAX(a, b);
}
