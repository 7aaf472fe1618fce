/* From an analysis to one scene, and from that to pictures with a single layout. */
#ifndef CALLVIZ_CLI_PICTURE_H
#define CALLVIZ_CLI_PICTURE_H

#include "callviz/render.h"
#include "cli/analysis.h"

typedef struct {
    const cv_analysis *analysis;
    cv_renderer *renderer; /* borrowed; NULL if no target needs it */
    cv_scene *scene;       /* NULL until composed */
    GString *dot;
    bool is_laid_out;
    cv_graph *simplified;
    cv_comparison *simplified_comparison;
} cv_picture;

/* The thresholds and budget that the options come to. */
cv_pruning cv_pruning_from(const cv_options *options, const cv_graph *graph);

/* Makes the scene and its DOT, unless that is done already. */
bool cv_picture_compose(cv_picture *picture, GError **error);
GBytes *cv_picture_render(cv_picture *picture, const char *type, GError **error);
void cv_picture_finish(cv_picture *picture);

#endif
