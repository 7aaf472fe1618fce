/* The numbers of one metric and thread, as page/slice.js reads them. */
#ifndef CALLVIZ_OUTPUT_REPORTS_HTML_SLICE_H
#define CALLVIZ_OUTPUT_REPORTS_HTML_SLICE_H

#include "callviz/output.h"
#include "output/reports/html/functions.h"

/* Writes the members of a JSON object, each after a comma. Returns how many rows they hold. */
size_t cv_write_slice(GString *out, const cv_report *report, cv_function_list *functions,
                      const cv_source_request *source);

#endif
