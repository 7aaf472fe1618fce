#include "parser.h"

static bool is_profiler(const char *name)
{
    static const char *const routines[] = {
        "mcount",   "mcount_internal", "mcount_private", "gprof_mcount", "gnu_mcount_nc",
        "fentry__", "mcleanup",        "monstartup",     "moncontrol",
    };
    name += strspn(name, "_");
    cv_text bare = {name, strcspn(name, "@")};
    for (size_t i = 0; i < G_N_ELEMENTS(routines); i++)
        if (*name == *routines[i] && cv_text_is(bare, routines[i]))
            return true;
    return false;
}

cv_id cv_gmon_function_at(cv_gmon_parser *parser, const cv_symbol *symbol, uint64_t address)
{
    cv_profile *profile = parser->profile;
    if (!symbol)
        return cv_profile_add_function(profile, cv_text_of(profile->title), CV_NO_TEXT,
                                       cv_text_of("[unknown]"), 0);
    cv_gmon_use *use = cv_gmon_use_of(parser, symbol);
    if (use->added)
        return use->function;
    if (is_profiler(symbol->name))
        return CV_NONE;
    if (parser->lines)
        return cv_symbols_add_line(parser->symbols, symbol, address, profile);
    use->added = true;
    use->function = cv_symbols_add_function(parser->symbols, symbol, profile);
    return use->function;
}

bool cv_gmon_is_within_program(const cv_gmon_parser *parser, uint64_t address)
{
    return address >= parser->list[0].start && address < parser->list[parser->symbol_count - 1].end;
}
