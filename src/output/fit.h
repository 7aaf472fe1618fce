/* Choosing what a picture shows, and which way it runs, so that it fits a page. */
#ifndef CALLVIZ_OUTPUT_FIT_H
#define CALLVIZ_OUTPUT_FIT_H

#include "callviz/output.h"
#include "callviz/render.h"

/* A view, and the scene that draws it. */
typedef struct {
    const cv_report *report;
    const cv_source_costs *lines;
    cv_appearance appearance;
    bool may_turn; /* the direction is not the user's choice */
    cv_view *view;
    cv_scene *scene;
} cv_drawing;

/* Makes the scene afresh from the view. */
void cv_drawing_update(cv_drawing *drawing);

/* Cuts the view down to what fits by estimate, without a layout. */
void cv_fit_by_estimate(cv_drawing *drawing);

/* Lays the scene out, and changes it until it does fit, with arrows that can be followed. It is
 * left laid out. `text_size` is that of the smallest text, in points on the page. */
bool cv_fit_by_layout(cv_drawing *drawing, cv_renderer *renderer, double *text_size,
                      GError **error);

#endif
