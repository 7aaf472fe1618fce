/* One gprof report, as its tables give it. Nothing can go into the profile before the end, as the
 * tables complete each other and come in either order. */
#ifndef CALLVIZ_READERS_GPROF_REPORT_H
#define CALLVIZ_READERS_GPROF_REPORT_H

#include "readers/gprof/rows.h"
#include "readers/reader.h"

/* What gprof gives an index: a function, or with -l a source line. */
typedef struct {
    cv_id index;        /* CV_NONE if only the flat profile lists it */
    uint32_t arc_count; /* of those that lead here */
    bool has_entry, has_flat_row;
    bool has_self;        /* or else `self` is what callers were charged, for `charged_calls` */
    bool suppressed;      /* its entry was left out on purpose */
    bool has_all_callers; /* its entry's rows of callers add up to its calls */
    bool called;          /* some entry lists it as a callee */
    double self, percent;
    uint64_t calls; /* as stated, so without recursive ones; CV_UNKNOWN if not stated */
    uint64_t charged_calls;
    cv_text label;
    const char *file; /* from the name index */
} cv_gprof_symbol;

typedef struct {
    cv_id caller, callee;
    uint64_t count;
} cv_gprof_arc;

typedef struct {
    cv_text label;
    const char *whole_label; /* with what looked like an index; NULL if nothing did */
    double self, percent;
    uint64_t calls;
    cv_id index;
    bool suppressed;
} cv_gprof_flat_row;

typedef struct {
    cv_gprof_symbol *symbols;
    /* An arc is listed in the entries of both its ends. The caller's copy is a spare. */
    cv_gprof_arc *arcs, *spare_arcs;
    cv_gprof_flat_row *flat_rows;
    uint32_t symbol_count, arc_count, spare_count, flat_count, entry_count;
    cv_gprof_heading flat_heading, graph_heading;
    double flat_cost, flat_cumulative; /* the sum of its self column, and what it says that is */
    double unlisted_flat_cost; /* of the rows that a flat profile lacks, if it was cut short */
    GArray *by_low_index;      /* both give the symbol plus one */
    GHashTable *by_high_index;
    GStringChunk *strings;
} cv_gprof_report;

void cv_gprof_report_init(cv_gprof_report *report);
void cv_gprof_report_finish(cv_gprof_report *report);

/* A copy that lasts as long as the report, with each run of blanks as one space. */
cv_text cv_gprof_report_keep(cv_gprof_report *report, cv_text text);

/* Finds the symbol with this index, or adds it. Without an index it is always new. */
cv_id cv_gprof_report_add_symbol(cv_gprof_report *report, cv_id index, cv_text label);
/* In a large report, a symbol is otherwise never in the cache. */
void cv_gprof_report_prefetch(const cv_gprof_report *report, cv_id index);
void cv_gprof_report_add_arc(cv_gprof_report *report, cv_id caller, cv_id callee, uint64_t count);
void cv_gprof_report_add_spare_arc(cv_gprof_report *report, cv_gprof_arc arc);
/* Adds the spares into any function whose own entry is missing, or lacks rows. */
void cv_gprof_report_use_spare_arcs(cv_gprof_report *report);
/* Takes the files of static functions from a line of the name index. */
void cv_gprof_report_add_names(cv_gprof_report *report, cv_text line);

/* Gives each flat row to its symbol, which it adds if the graph has none. */
void cv_gprof_match_flat_rows(cv_gprof_report *report);

/* Whether this is mcount or its kin, and no namesake that the program calls. */
bool cv_gprof_is_overhead(const cv_gprof_symbol *symbol);

/* Adds a report, with its flat rows matched, to the profile. */
void cv_gprof_add_facts(cv_gprof_report *report, cv_reading *reading);

#endif
