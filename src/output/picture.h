/* From a report to a scene that is fitted to the page, and from that to files of any type. */
#ifndef CALLVIZ_OUTPUT_PICTURE_H
#define CALLVIZ_OUTPUT_PICTURE_H

#include "callviz/writers.h"

/* The text area of A4, in points. */
#define CV_A4_WIDTH (170 * 72 / 25.4)
#define CV_A4_HEIGHT (229 * 72 / 25.4)

/* Makes the flame graph or the call graph, unless that is done already. NULL on failure. */
const cv_picture *cv_picture_compose(cv_outputs *outputs, bool flame, GError **error);
GBytes *cv_picture_render(cv_outputs *outputs, bool flame, const char *type, GError **error);

#endif
