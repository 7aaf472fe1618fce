/* The pictures that the page holds: one for the screen and, if need be, another for paper. */
#ifndef CALLVIZ_OUTPUT_REPORTS_HTML_DRAWINGS_H
#define CALLVIZ_OUTPUT_REPORTS_HTML_DRAWINGS_H

#include "callviz/writers.h"

/* Draws them, and writes the page around them. */
bool cv_write_page(GString *out, cv_outputs *outputs, GError **error);

#endif
