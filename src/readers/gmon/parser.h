/* The work of turning one gmon.out's addresses into a profile's locations. */
#ifndef CALLVIZ_READERS_GMON_PARSER_H
#define CALLVIZ_READERS_GMON_PARSER_H

#include "records.h"

/* What the file shows of one symbol. */
typedef struct {
    uint64_t entry; /* where its call to mcount returns; 0 if no call to it was recorded */
    cv_id location; /* of the function as a whole, once `added` */
    bool added, ran;
} cv_gmon_use;

typedef struct {
    const cv_gmon_file *file;
    cv_profile *profile;
    cv_metric *metric;
    cv_modules *modules;
    cv_id module;
    cv_symbols *symbols;
    const cv_symbol *list;
    size_t symbol_count;
    cv_gmon_use *uses; /* one for each of `list` */
    bool has_dwarf;
    bool found_any; /* function of the program */
    bool summed;    /* `gprof -s` wrote the file, and moved every address to a function or line */

    /* Counts for the diagnosis. */
    uint64_t samples, unnamed_samples, stray_samples;
    uint64_t unnamed_calls, library_calls, ambiguous_calls;
    const cv_symbol *misfit; /* a function that was entered where it has no call to mcount */
} cv_gmon_parser;

static inline cv_gmon_use *cv_gmon_use_of(const cv_gmon_parser *parser, const cv_symbol *symbol)
{
    return &parser->uses[symbol - parser->list];
}

/* The location of `address` in `symbol`, which is NULL for code without a name; with an address of
 * 0, of the function as a whole. Returns CV_NONE for the profiler's own code. */
cv_id cv_gmon_locate(cv_gmon_parser *parser, const cv_symbol *symbol, uint64_t address);
/* Whether `address` lies between the first function and the end of the last. */
bool cv_gmon_is_within_program(const cv_gmon_parser *parser, uint64_t address);

/* Calls go first, as they tell which functions ran. */
void cv_gmon_add_calls(cv_gmon_parser *parser);
void cv_gmon_add_samples(cv_gmon_parser *parser);

/* Where glibc's histogram ends for this executable; 0 if that is unknown. */
uint64_t cv_gmon_text_end(const cv_symbols *symbols);
void cv_gmon_diagnose(const cv_gmon_parser *parser, uint64_t text_end);

#endif
