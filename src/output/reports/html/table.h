/* Rows of named numbers, written as a JSON object with a list for each column. */
#ifndef CALLVIZ_OUTPUT_REPORTS_HTML_TABLE_H
#define CALLVIZ_OUTPUT_REPORTS_HTML_TABLE_H

#include "output/json/values.h"

enum { CV_MOST_TABLE_COLUMNS = 20 };

/* Start from zero. Every row must give the same columns in the same order. */
typedef struct {
    const char *names[CV_MOST_TABLE_COLUMNS];
    GString *columns[CV_MOST_TABLE_COLUMNS];
    unsigned next;
    uint32_t row_count;
} cv_table;

void cv_table_start_row(cv_table *table);
/* As in values.h, what is unknown is null. */
void cv_table_put_number(cv_table *table, const char *name, double value);
void cv_table_put_count(cv_table *table, const char *name, uint64_t count);
void cv_table_put_id(cv_table *table, const char *name, cv_id id);
void cv_table_put_text(cv_table *table, const char *name, const char *text);
/* Also frees the table. Returns how many rows it had. */
uint32_t cv_table_write(cv_table *table, GString *out, const char *before);

/* A user's text, or NULL, as a printable JSON string. */
void cv_put_printable(GString *out, const char *before, const char *text);

#endif
