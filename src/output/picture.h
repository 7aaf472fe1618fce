/* From a report to one scene, fitted to the page, and from that to pictures with a single layout.
 */
#ifndef CALLVIZ_OUTPUT_PICTURE_H
#define CALLVIZ_OUTPUT_PICTURE_H

#include "callviz/writers.h"

/* Makes the scene and its DOT, unless that is done already. */
bool cv_picture_compose(cv_outputs *outputs, GError **error);
GBytes *cv_picture_render(cv_outputs *outputs, const char *type, GError **error);

#endif
