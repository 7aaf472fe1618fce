/* A slice's annotated source, as page/source.js reads it. */
#ifndef CALLVIZ_OUTPUT_REPORTS_HTML_SOURCE_H
#define CALLVIZ_OUTPUT_REPORTS_HTML_SOURCE_H

#include "callviz/output.h"

/* Writes a member of a JSON object, after a comma, and returns how many rows it holds. `numbers`
 * are those on the page, by node of the report's graph. */
size_t cv_write_page_source(GString *out, const cv_report *report, const cv_id *numbers,
                            const cv_source_request *request);

#endif
