/* Graphviz itself. It may hang, crash, exit or print, so only the worker process calls it.
 * After a failure, the reason is on standard error. */
#ifndef CALLVIZ_GRAPHVIZ_H
#define CALLVIZ_GRAPHVIZ_H

#include "callviz/render.h"

#include <stdio.h>

typedef struct cv_graphviz cv_graphviz;

/* Loads the plug-ins and fonts. It lasts as long as the process. */
cv_graphviz *cv_graphviz_create(void);

/* Writes the output types, each followed by a space. */
void cv_graphviz_list_types(cv_graphviz *graphviz, FILE *out);

bool cv_graphviz_lay_out(cv_graphviz *graphviz, const char *dot, bool tidy,
                         cv_layout_result *result);

/* Lowers `dpi` where the picture would otherwise be too large. */
bool cv_graphviz_render(cv_graphviz *graphviz, const char *type, double *dpi, FILE *out);

#endif
