#include "parser.h"

#include "callviz/names.h"
#include "readers/frames.h"

cv_id cv_gmon_locate(cv_gmon_parser *parser, const cv_symbol *symbol, uint64_t address)
{
    parser->found_any |= !symbol;
    if (!symbol)
        return cv_locate(parser->profile,
                         &(cv_frame_text){.module = cv_text_of(parser->profile->title)});
    cv_gmon_use *use = cv_gmon_use_of(parser, symbol);
    if (!use->added)
        use->location = cv_is_profiler_routine(cv_text_of(symbol->name))
                            ? CV_NONE
                            : cv_modules_locate_function(parser->modules, parser->module, symbol);
    use->added = true;
    parser->found_any |= use->location != CV_NONE;
    if (use->location == CV_NONE || !address || !parser->has_dwarf)
        return use->location;
    return cv_modules_locate_in(parser->modules, parser->module, symbol, address);
}

bool cv_gmon_is_within_program(const cv_gmon_parser *parser, uint64_t address)
{
    return address >= parser->list[0].start && address < parser->list[parser->symbol_count - 1].end;
}
