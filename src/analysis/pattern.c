/* Users' regular expressions and globs. */
#include "callviz/analysis.h"
#include "callviz/names.h"

#include <fnmatch.h>
#include <locale.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MATCH_LIMIT = 5000000 };

struct cv_pattern {
    char *option, *expression;
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *context;
    bool gave_up;
};

cv_pattern *cv_pattern_create(const char *option, const char *expression, GError **error)
{
    int cause = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED, PCRE2_UTF,
                                     &cause, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR message[160];
        pcre2_get_error_message(cause, message, sizeof message);
        g_set_error(error, CV_ERROR, CV_ERROR_USAGE,
                    "%s %.200s: %s at character %zu; put a backslash before a character that is "
                    "meant as it stands",
                    option, expression, (const char *)message, offset);
        return NULL;
    }
    cv_pattern *pattern = g_new0(cv_pattern, 1);
    pattern->option = g_strdup(option);
    pattern->expression = g_strdup(expression);
    pattern->code = code;
    pattern->match = pcre2_match_data_create(1, NULL);
    pattern->context = pcre2_match_context_create(NULL);
    pcre2_set_match_limit(pattern->context, MATCH_LIMIT);
    return pattern;
}

void cv_pattern_destroy(cv_pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_code_free(pattern->code);
    pcre2_match_data_free(pattern->match);
    pcre2_match_context_free(pattern->context);
    g_free(pattern->option);
    g_free(pattern->expression);
    g_free(pattern);
}

bool cv_pattern_matches(cv_pattern *pattern, const char *text)
{
    if (pattern->gave_up)
        return false;
    int result = pcre2_match(pattern->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0,
                             pattern->match, pattern->context);
    pattern->gave_up = result < 0 && result != PCRE2_ERROR_NOMATCH;
    return result >= 0;
}

bool cv_pattern_matches_name(cv_pattern *pattern, const char *name)
{
    if (cv_pattern_matches(pattern, name))
        return true;
    g_autofree char *short_name = cv_short_name_text(name);
    return strcmp(short_name, name) != 0 && cv_pattern_matches(pattern, short_name);
}

bool cv_pattern_matches_function(cv_pattern *pattern, const cv_function *function)
{
    if (cv_pattern_matches_name(pattern, function->name) ||
        cv_is_internal_name_of(pattern->expression, function))
        return true;
    g_autofree char *public_name =
        cv_has_public_name(function) ? cv_public_name_text(function) : NULL;
    return public_name && cv_pattern_matches(pattern, public_name);
}

bool cv_pattern_check(const cv_pattern *pattern, GError **error)
{
    if (pattern->gave_up)
        g_set_error(error, CV_ERROR, CV_ERROR_USAGE,
                    "%s %s: matching passed the limit of %d steps; write it with less repetition",
                    pattern->option, pattern->expression, MATCH_LIMIT);
    return !pattern->gave_up;
}

/* A name copied whole may hold [ or *, and backslashes are text, as in gprof2dot. */
static bool glob_matches(const char *glob, const char *text)
{
    /* In the C locale, ? and [...] would stand for a byte, not a character. */
    locale_t utf8 = g_str_is_ascii(text) ? NULL : newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t usual = uselocale(utf8);
    bool matches = strcmp(glob, text) == 0 || fnmatch(glob, text, FNM_NOESCAPE) == 0;
    uselocale(usual);
    if (utf8)
        freelocale(utf8);
    return matches;
}

static bool glob_matches_parts(const char *glob, cv_short_name parts)
{
    g_autofree char *whole = g_strconcat(parts.scope, parts.base, NULL);
    bool matches = glob_matches(glob, whole) || glob_matches(glob, parts.base);
    cv_short_name_finish(&parts);
    return matches;
}

bool cv_glob_matches_function(const char *glob, const cv_function *function)
{
    return glob_matches(glob, function->name) || cv_is_internal_name_of(glob, function) ||
           glob_matches_parts(glob, cv_shorten_name(function->name)) ||
           (cv_has_public_name(function) && glob_matches_parts(glob, cv_public_name(function)));
}
