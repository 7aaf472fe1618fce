/* One line of a gprof report, known by its shape: columns shift, and words may be translated. */
#ifndef CALLVIZ_READERS_GPROF_ROWS_H
#define CALLVIZ_READERS_GPROF_ROWS_H

#include "callviz/input.h"

typedef enum {
    CV_GPROF_BLANK,
    CV_GPROF_TEXT,      /* a heading or an explanation */
    CV_GPROF_DAMAGED,   /* starts like a row, but is none */
    CV_GPROF_FLAT,      /* 42.17  0.08  0.08  46  1.09  1.09  name */
    CV_GPROF_PRIMARY,   /* [5]  42.1  0.00  0.08  1+242  name [5] */
    CV_GPROF_ARC,       /* 0.05  0.00  3/7  name [7], or with the count alone */
    CV_GPROF_SEPARATOR, /* the dashes after an entry */
    CV_GPROF_NO_CALLER, /* <spontaneous> */
    CV_GPROF_NAMES,     /* [5] fib  [6] pong, in the name index */
} cv_gprof_shape;

/* At 80 bytes, it is still cleared by a few plain stores. */
typedef struct {
    double percent, cumulative, self;
    uint64_t calls, recursive_calls; /* a+b; `calls` is CV_UNKNOWN where the column is blank */
    uint64_t all_calls;              /* a/b; 0 where there is none */
    cv_text label;                   /* the name and any location, less cycle mark and index */
    uint32_t whole_length;           /* of the label with them */
    cv_gprof_shape shape;
    cv_id index;     /* CV_NONE where there is none */
    bool suppressed; /* the index is in parentheses: the entry was left out */
    bool in_cycle, whole_cycle;
} cv_gprof_row;

void cv_gprof_parse_row(cv_text line, cv_gprof_row *row);
/* The same, far faster, for an arc row just as GNU gprof prints it. It fills only the fields that
 * arcs have, and returns false for any other line. */
bool cv_gprof_parse_fixed_row(cv_text line, cv_gprof_row *row);

/* Fills in the label and its marks from "name <cycle 1> [7]". Returns whether it has an index. */
bool cv_gprof_take_label(cv_text text, cv_gprof_row *row);

/* "[12]" or "(12)" and the blanks after it. gprof cuts the closing bracket off long ones. */
bool cv_gprof_scan_index(cv_text *text, cv_id *index);

/* A label is "name", "name (file:line)" or, from gprof -l, "name (file:line @ address)". */
typedef struct {
    cv_text name, file;
    uint32_t line;
    uint64_t address;
    bool is_line;
} cv_gprof_place;

cv_gprof_place cv_gprof_parse_label(cv_text label);

/* What the text above a table says about it. Zero is unknown. */
typedef struct {
    char unit[24];
    double scale;        /* of the cost columns: 1000 under "(K)" */
    double period;       /* "Each sample counts as ..." */
    double sample_share; /* "... for 5.25% of 0.19 seconds" */
    double total;
} cv_gprof_heading;

/* Returns whether the line is one that gprof puts above a table, and notes what it says. */
bool cv_gprof_parse_heading(cv_text line, cv_gprof_heading *heading);

/* A figure from the table under this heading, in whole units. */
double cv_gprof_scaled(double cost, const cv_gprof_heading *heading);

#endif
