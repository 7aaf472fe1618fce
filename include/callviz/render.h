/* From DOT text to pictures, by Graphviz in a child process that can be timed out. */
#ifndef CALLVIZ_RENDER_H
#define CALLVIZ_RENDER_H

#include "callviz/base.h"

typedef struct cv_renderer cv_renderer;

typedef struct {
    double width, height; /* in points, with padding, before any scaling by the `size` attribute */
} cv_extent;

/* Starts the child, which loads Graphviz and its fonts while the caller gets on with its work.
 * Each layout or rendering may then take `timeout` seconds. */
cv_renderer *cv_renderer_create(double timeout, GError **error);
void cv_renderer_destroy(cv_renderer *renderer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_renderer, cv_renderer_destroy)

/* A usage error, listing the known types, unless Graphviz can write `type`. */
bool cv_renderer_check_type(cv_renderer *renderer, const char *type, GError **error);

/* Lays out a graph, in place of any earlier one. */
bool cv_renderer_lay_out(cv_renderer *renderer, cv_text dot, cv_extent *extent, GError **error);

/* Renders the graph last laid out. `dpi` is for raster types alone. Where the pixel limit forces
 * a smaller picture, `used_dpi` comes back lower. */
GBytes *cv_renderer_render(cv_renderer *renderer, const char *type, double dpi, double *used_dpi,
                           GError **error);

#endif
