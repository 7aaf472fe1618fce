/* The columns and cells of xperf's table, as the tool or a spreadsheet saved it. */
#ifndef CALLVIZ_READERS_XPERF_TABLE_H
#define CALLVIZ_READERS_XPERF_TABLE_H

#include "callviz/input.h"

typedef enum {
    XPERF_PROCESS_NAME,
    XPERF_PROCESS, /* "name (id)" */
    XPERF_THREAD,
    XPERF_STACK,
    XPERF_MODULE,
    XPERF_FUNCTION,
    XPERF_WEIGHT,
    XPERF_COUNT,
    XPERF_SHARE, /* these two are read only for their decimal marks */
    XPERF_TIMESTAMP,
    XPERF_COLUMN_COUNT,
} cv_xperf_column;

typedef struct {
    char separator;
    bool spaced;                      /* a space follows each separator, as the tool writes it */
    size_t width;                     /* cells in a row, but for empty ones at its end */
    size_t place[XPERF_COLUMN_COUNT]; /* from 1; 0 for a column that is absent */
    double weights_in_a_second;
} cv_xperf_layout;

/* Whether `line` is the header of a table of samples. */
bool cv_xperf_read_header(cv_text line, cv_xperf_layout *layout);

/* Fills `cells`, by column, with text that is kept in `store`. Returns how many the row has, or
 * 0 if they do not fit the header. */
size_t cv_xperf_read_row(const cv_xperf_layout *layout, cv_text line, GString *store,
                         cv_text *cells);

#endif
