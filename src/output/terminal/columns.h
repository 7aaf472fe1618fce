/* Aligned text for a terminal: columns of figures, and a name last. */
#ifndef CALLVIZ_OUTPUT_TERMINAL_COLUMNS_H
#define CALLVIZ_OUTPUT_TERMINAL_COLUMNS_H

#include "callviz/output.h"

enum { CV_MAX_COLUMNS = 8 };

typedef enum { CV_PLAIN, CV_WARM, CV_HOT, CV_COOL, CV_FAINT } cv_tint;

typedef struct {
    const char *heading; /* NULL leaves the column out */
    unsigned need;       /* on a narrow terminal, those with the least go first */
} cv_column_plan;

typedef struct {
    cv_column_plan plans[CV_MAX_COLUMNS];
    GArray *rows;
    GStringChunk *texts;
    bool cuts_ends; /* of names that do not fit, rather than their middles */
} cv_text_table;

void cv_text_table_init(cv_text_table *table, const cv_column_plan *plans, size_t count);
/* The last column's heading, if it is not "function". */
void cv_text_table_name(cv_text_table *table, const char *heading);
/* `cells` has CV_MAX_COLUMNS items. Only `name` is cut to fit; `lead` and `trail` surround it. */
void cv_text_table_add(cv_text_table *table, const cv_words *cells, cv_tint tint, const char *lead,
                       const char *name, const char *trail);
/* Also frees the table. */
void cv_text_table_write(cv_text_table *table, GString *out, const cv_terminal *terminal);

/* Wrapped at spaces to the terminal's width. */
void cv_write_paragraph(GString *out, const char *text, const cv_terminal *terminal);
void cv_write_summary(GString *out, const cv_report *report, const cv_terminal *terminal);
/* For outputs that show only a comparison's new side. Returns a report of that side. */
cv_report cv_write_newest_summary(GString *out, const cv_report *report,
                                  const cv_terminal *terminal);
void cv_write_function_heading(GString *out, const cv_report *report, cv_id function,
                               const char *name, const cv_terminal *terminal);

/* Appends a function to those to be named, unless `places`, by node, has it already. */
void cv_note_function(GArray *functions, cv_id *places, cv_id function);
/* Printable names for these functions, no two the same unless full names are wanted. */
GStrv cv_terminal_names(const cv_report *report, const cv_id *functions, size_t count);
GStrv cv_printable_names(const cv_function *all, const cv_id *functions, size_t count, bool full);
cv_tint cv_tint_of(const cv_report *report, cv_id function, double self);
/* Empty where the count is unknown. */
cv_words cv_calls_cell(uint64_t calls);

#endif
