/* An entry of gprof's call graph: its callers' rows, a primary row, and its callees' rows. */
#ifndef CALLVIZ_READERS_GPROF_ENTRY_H
#define CALLVIZ_READERS_GPROF_ENTRY_H

#include "readers/gprof/report.h"

/* An arc row, held until it is clear whose caller or callee it names. */
typedef struct {
    cv_id symbol;
    bool in_cycle;
    double self;
    uint64_t calls, all_calls, line;
} cv_gprof_held_row;

typedef struct {
    cv_reading *reading;
    cv_gprof_report *report;
    bool is_open;            /* past a primary row, and before its dashes */
    cv_id symbol;            /* that row's; CV_NONE for a cycle as a whole */
    cv_gprof_held_row *held; /* for g_free */
    uint32_t held_count, held_capacity;
} cv_gprof_entry;

void cv_gprof_entry_add_arc_row(cv_gprof_entry *entry, const cv_gprof_row *row);

/* Takes a primary row. Returns false if its function already had an entry. */
bool cv_gprof_entry_open(cv_gprof_entry *entry, const cv_gprof_row *row);

/* Gives the held rows to the open entry, or reports them as bad lines if there is none. */
void cv_gprof_entry_end(cv_gprof_entry *entry);

/* The same, but rows of no entry are dropped, as they show only that the report was cut. */
void cv_gprof_entry_end_report(cv_gprof_entry *entry);

#endif
