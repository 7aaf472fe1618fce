/* Graphviz bends an arrow round the place that it keeps for each label, and may then run it through
 * the label. This mends what it can in a finished layout, and says what is left. */
#ifndef CALLVIZ_ARROWS_H
#define CALLVIZ_ARROWS_H

#include "callviz/render.h"
#include "curve.h"

typedef struct {
    cv_id from, to; /* boxes */
    cv_curve curve;
    double head_length, width;
    cv_rectangle label; /* of width 0 if there is none */
    bool is_redrawn;    /* as one Bézier curve, `controls`, which ends where the head begins */
    cv_point controls[4];
} cv_arrow;

typedef struct {
    cv_rectangle bounds; /* of the picture, less its header */
    cv_rectangle *boxes;
    cv_arrow *arrows;
    uint32_t box_count, arrow_count;
} cv_diagram;

/* Straightens arrows and moves labels, then fills in the layout's crossings and flaws. */
void cv_diagram_tidy(cv_diagram *diagram, cv_layout_result *layout);

#endif
