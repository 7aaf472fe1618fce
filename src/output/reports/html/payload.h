/* The profile as the page's script reads it: see page/profile.js. */
#ifndef CALLVIZ_OUTPUT_REPORTS_HTML_PAYLOAD_H
#define CALLVIZ_OUTPUT_REPORTS_HTML_PAYLOAD_H

#include "callviz/output.h"

/* JSON without any "<", so that it can stand in a script element. */
void cv_write_payload(GString *out, const cv_report *report, const cv_page_parts *parts);

#endif
