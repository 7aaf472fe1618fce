/* Numbers as any locale writes them: 1234.5, 1,234.5, 1.234,5, 1 234,5, 1'234.5. */
#ifndef CALLVIZ_READERS_XPERF_NUMBERS_H
#define CALLVIZ_READERS_XPERF_NUMBERS_H

#include "callviz/input.h"

typedef enum { XPERF_POINT, XPERF_COMMA, XPERF_MARK_COUNT } cv_xperf_mark;

/* The readings of a cell, by which mark is the decimal one; NAN where it cannot be that. So "12"
 * has two equal readings, "0,5" has one, and "1,234" has two that differ. */
typedef struct {
    double with[XPERF_MARK_COUNT];
} cv_xperf_number;

/* False if there is no reading at all. */
bool cv_xperf_read_number(cv_text cell, bool whole, cv_xperf_number *number);

#endif
