/* From arcs to edges. The C library rounds each return address down, perhaps into the function
 * before the caller, so where more than one function is in reach the call itself is looked for. */
#include "parser.h"
#include "readers/call_sites.h"

typedef struct {
    const cv_symbol *symbol;
    uint64_t address;
} place;

/* How well a return address explains an arc. */
enum {
    HOLDS_RECORDED_ADDRESS = 1 << 0,
    MAY_LEAD_TO_CALLEE = 1 << 1,
    KNOWN_TO_RUN = 1 << 2,
    AFTER_A_CALL = 1 << 3,
    AFTER_CALL_TO_CALLEE = 1 << 4,
};

/* glibc rounds to twice the pointer size, and other writers to less, as their addresses show. */
static unsigned find_rounding(const cv_gmon_file *file)
{
    uint64_t low = file->histogram_count ? file->histograms[0].low : 0;
    uint64_t used_bits = 2 * (uint64_t)file->pointer_size;
    for (size_t i = 0; i < file->arc_count; i++)
        used_bits |= file->arcs[i].from - low;
    return (unsigned)(used_bits & -used_bits);
}

static bool is_summed(const cv_gmon_parser *parser)
{
    size_t starts = 0;
    for (size_t i = 0; i < parser->file->arc_count; i++) {
        uint64_t self = parser->file->arcs[i].self;
        const cv_symbol *callee = cv_symbols_find(parser->symbols, self);
        if (callee && callee->start != self)
            return false;
        starts += callee != NULL;
    }
    return starts > 0;
}

static void note_entry(cv_gmon_parser *parser, const cv_symbol *callee, uint64_t address)
{
    cv_gmon_use *use = cv_gmon_use_of(parser, callee);
    if (use->ran && use->entry != address && !parser->summed && !parser->misfit)
        parser->misfit = callee;
    use->entry = address;
    use->ran = true;
}

/* In order of address, as the code and the names are then read straight through. */
static void add_callees(cv_gmon_parser *parser)
{
    for (const cv_symbol *symbol = parser->list; symbol < parser->list + parser->symbol_count;
         symbol++) {
        const cv_gmon_use *use = cv_gmon_use_of(parser, symbol);
        if (use->ran && !parser->summed && !parser->misfit &&
            cv_call_site_before(parser->symbols, symbol, use->entry).kind == CV_CALL_NONE)
            parser->misfit = symbol;
    }
    for (size_t i = 0; i < parser->symbol_count && !parser->profile->error; i++)
        if (parser->uses[i].ran)
            cv_gmon_locate(parser, &parser->list[i], 0);
}

static unsigned rate_call(const cv_gmon_parser *parser, cv_call_site site, cv_call_site mcount,
                          const cv_symbol *callee)
{
    if (site.target && site.target == mcount.target)
        return 0;
    if (site.kind == CV_CALL_INDIRECT)
        return AFTER_A_CALL | MAY_LEAD_TO_CALLEE;
    if (site.kind != CV_CALL_DIRECT)
        return 0;
    const cv_symbol *target = cv_symbols_find(parser->symbols, site.target);
    if (!target)
        return 0;
    if (target == callee)
        return AFTER_CALL_TO_CALLEE;
    /* If the function called there ran, it may have ended with a jump to the callee. */
    return cv_gmon_use_of(parser, target)->entry ? AFTER_A_CALL | MAY_LEAD_TO_CALLEE : AFTER_A_CALL;
}

static unsigned rate_return(const cv_gmon_parser *parser, const cv_symbol *symbol, uint64_t address,
                            cv_call_site mcount, const cv_symbol *callee)
{
    if (address <= cv_gmon_use_of(parser, symbol)->entry)
        return 0;
    cv_call_site site = cv_call_site_before(parser->symbols, symbol, address);
    unsigned rating = rate_call(parser, site, mcount, callee);
    bool ran = cv_gmon_use_of(parser, cv_symbols_whole(parser->symbols, symbol))->entry != 0;
    return ran && (rating || site.kind == CV_CALL_UNREADABLE) ? rating | KNOWN_TO_RUN : rating;
}

static place search_for_call(cv_gmon_parser *parser, const cv_gmon_arc *arc,
                             const cv_symbol *callee, unsigned rounding)
{
    cv_call_site mcount = cv_call_site_before(parser->symbols, callee, arc->self);
    const cv_symbol *recorded = cv_symbols_find(parser->symbols, arc->from);
    place best = {recorded, arc->from};
    unsigned best_rating = recorded ? HOLDS_RECORDED_ADDRESS : 0;
    bool shared = false;
    for (unsigned offset = 0; offset < rounding; offset++) {
        uint64_t address = arc->from + offset;
        const cv_symbol *symbol = cv_symbols_find(parser->symbols, address - 1);
        if (!symbol)
            continue;
        unsigned rating = rate_return(parser, symbol, address, mcount, callee);
        unsigned sure = AFTER_CALL_TO_CALLEE | KNOWN_TO_RUN;
        shared |= rating == sure && best_rating >= sure && symbol != best.symbol;
        rating |= symbol == recorded ? HOLDS_RECORDED_ADDRESS : 0;
        if (rating > best_rating) {
            best = (place){symbol, address - 1};
            best_rating = rating;
        }
    }
    if (shared)
        parser->ambiguous_calls = cv_count_add(parser->ambiguous_calls, arc->count);
    return best;
}

/* Whether no function but `symbol`, which holds `from`, can have a call that returns in reach. */
static bool is_only_choice(const cv_gmon_parser *parser, const cv_symbol *symbol, uint64_t from,
                           unsigned rounding)
{
    const cv_symbol *next = symbol + 1;
    if (symbol->start == from)
        return false;
    return symbol->end - from >= rounding - 1 || next == parser->list + parser->symbol_count ||
           MAX(next->start, cv_gmon_use_of(parser, next)->entry) - from >= rounding - 1;
}

static cv_id locate_call(cv_gmon_parser *parser, place from)
{
    if (from.symbol)
        cv_gmon_use_of(parser, from.symbol)->ran = true;
    return cv_gmon_locate(parser, from.symbol, from.address);
}

static cv_id find_caller(cv_gmon_parser *parser, const cv_gmon_arc *arc, const cv_symbol *callee,
                         unsigned rounding)
{
    const cv_symbol *symbol = cv_symbols_find(parser->symbols, arc->from);
    /* gprof -s moves every call to the start of its function, which is no line of a call. */
    if (parser->summed || !callee)
        return locate_call(parser,
                           (place){symbol, symbol && symbol->start == arc->from ? 0 : arc->from});
    if (!symbol || !is_only_choice(parser, symbol, arc->from, rounding))
        return locate_call(parser, search_for_call(parser, arc, callee, rounding));
    cv_id whole = locate_call(parser, (place){symbol, 0});
    if (!parser->has_dwarf || whole == CV_NONE)
        return whole;
    /* Only the line is in question, and every file of this program has the same answer. */
    cv_id location = *cv_modules_remember(parser->modules, parser->module, arc->from, arc->self);
    if (location == CV_NONE) {
        location = locate_call(parser, search_for_call(parser, arc, callee, rounding));
        *cv_modules_remember(parser->modules, parser->module, arc->from, arc->self) = location;
    }
    return location;
}

static void add_call(cv_gmon_parser *parser, cv_id caller, const cv_symbol *to, uint64_t count)
{
    if (!to)
        parser->unnamed_calls = cv_count_add(parser->unnamed_calls, count);
    cv_id callee = cv_gmon_locate(parser, to, 0);
    /* clang calls a function's cold part, where gcc jumps to it. */
    bool into_cold_part = to && cv_symbols_whole(parser->symbols, to) != to;
    if (caller != CV_NONE && callee != CV_NONE && !into_cold_part)
        cv_profile_add_edge(parser->profile, CV_NONE, caller, callee, count);
}

void cv_gmon_add_calls(cv_gmon_parser *parser)
{
    const cv_gmon_file *file = parser->file;
    parser->summed = is_summed(parser);
    g_autofree const cv_symbol **callees = g_new(const cv_symbol *, file->arc_count);
    for (size_t i = 0; i < file->arc_count; i++) {
        callees[i] = cv_symbols_find(parser->symbols, file->arcs[i].self);
        if (callees[i])
            note_entry(parser, callees[i], file->arcs[i].self);
    }
    unsigned rounding = find_rounding(file);
    cv_profile_expect(parser->profile, MIN(parser->symbol_count, file->arc_count), file->arc_count);
    add_callees(parser);
    for (size_t i = 0; i < file->arc_count && !parser->profile->error; i++) {
        const cv_gmon_arc *arc = &file->arcs[i];
        if (!callees[i] && !cv_gmon_is_within_program(parser, arc->self)) {
            parser->library_calls = cv_count_add(parser->library_calls, arc->count);
            continue;
        }
        add_call(parser, find_caller(parser, arc, callees[i], rounding), callees[i], arc->count);
    }
}
