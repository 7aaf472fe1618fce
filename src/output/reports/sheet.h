/* The table of functions that Markdown and CSV are made from. */
#ifndef CALLVIZ_OUTPUT_REPORTS_SHEET_H
#define CALLVIZ_OUTPUT_REPORTS_SHEET_H

#include "callviz/output.h"

typedef enum {
    CV_SELF_SHARE,
    CV_SELF,
    CV_TOTAL_SHARE,
    CV_TOTAL,
    CV_CALLS,
    CV_FIGURE_KINDS
} cv_figure_kind;

typedef struct {
    cv_words text;
    double key; /* what it sorts by; NAN when unknown */
    cv_verdict verdict;
} cv_figure;

typedef struct {
    const cv_report *report;
    cv_id *functions; /* by row: hottest first, or by the size of their change */
    cv_id *rows;      /* by function */
    uint32_t row_count;
    cv_figure_kind columns[CV_FIGURE_KINDS]; /* those that this profile can fill */
    unsigned column_count;
    GHashTable *by_identity;
} cv_sheet;

cv_sheet *cv_sheet_create(const cv_report *report);
void cv_sheet_destroy(cv_sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_sheet, cv_sheet_destroy)

/* The row of a function from any profile, or CV_NONE. */
cv_id cv_sheet_find(const cv_sheet *sheet, const cv_function *function);

const char *cv_sheet_heading(cv_figure_kind kind);
cv_figure cv_sheet_figure(const cv_sheet *sheet, cv_id row, cv_figure_kind kind);
/* "new", "removed" or "". */
const char *cv_sheet_status(const cv_sheet *sheet, cv_id row);

/* False where neither side has any cost, so that call counts are all there is to show. */
bool cv_report_has_cost(const cv_report *report);

#endif
