/* From DOT text to pictures, by Graphviz in a child process that can be timed out. */
#ifndef CALLVIZ_RENDER_H
#define CALLVIZ_RENDER_H

#include "callviz/base.h"

typedef struct cv_renderer cv_renderer;

typedef struct {
    double width, height; /* in points, with padding, before any scaling by the `size` attribute */
} cv_extent;

enum { CV_MOST_TIDIED_ARROWS = 64 };

typedef struct {
    bool is_awkward; /* it snakes, goes a long way round, or runs along another */
    bool crosses;    /* another arrow */
    bool is_unclear; /* its label has no free place, or it merges with the arrow back */
} cv_arrow_flaws;

/* How a layout turned out. Flaws are known only where the arrows were tidied. */
typedef struct {
    cv_extent extent;
    bool lacks_fonts;
    unsigned crossings;                          /* pairs of arrows */
    cv_arrow_flaws flaws[CV_MOST_TIDIED_ARROWS]; /* by edge, in the order of the DOT */
} cv_layout_result;

/* Starts the child, which loads Graphviz and its fonts while the caller gets on with its work.
 * Each layout or rendering may then take `timeout` seconds. */
cv_renderer *cv_renderer_create(double timeout, GError **error);
void cv_renderer_destroy(cv_renderer *renderer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_renderer, cv_renderer_destroy)

/* A usage error, listing the known types, unless Graphviz can write `type`. */
bool cv_renderer_check_type(cv_renderer *renderer, const char *type, GError **error);

/* Lays out a graph, in place of any earlier one. With `tidy`, arrows are then straightened and
 * their labels moved clear, unless they are too many. `result` may be NULL. */
bool cv_renderer_lay_out(cv_renderer *renderer, cv_text dot, bool tidy, cv_layout_result *result,
                         GError **error);

/* Whether a layout has found that there is no font at all. */
bool cv_renderer_lacks_fonts(const cv_renderer *renderer);

/* Renders the graph last laid out. `dpi` is for raster types alone. Where the pixel limit forces
 * a smaller picture, `used_dpi` comes back lower. */
GBytes *cv_renderer_render(cv_renderer *renderer, const char *type, double dpi, double *used_dpi,
                           GError **error);

#endif
