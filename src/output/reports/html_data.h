/* The profile as the page's script reads it: see page/profile.js. */
#ifndef CALLVIZ_OUTPUT_REPORTS_HTML_DATA_H
#define CALLVIZ_OUTPUT_REPORTS_HTML_DATA_H

#include "callviz/output.h"

/* JSON without any "<", so that it can stand in a script element. */
void cv_write_page_data(GString *out, const cv_report *report, const cv_scene *scene);

#endif
