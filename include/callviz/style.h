/* Themes and colour. docs/themes.md describes the files. */
#ifndef CALLVIZ_STYLE_H
#define CALLVIZ_STYLE_H

#include "callviz/base.h"

typedef uint32_t cv_color; /* 0xRRGGBB */

enum { CV_MAX_STEPS = 12, CV_CHANGE_STEPS = 3 };

typedef struct {
    double values[CV_MAX_STEPS];
    unsigned count;
} cv_number_list;

typedef struct {
    cv_color values[CV_MAX_STEPS];
    unsigned count;
} cv_color_list;

typedef struct {
    bool classic; /* gprof2dot's plain labels, continuous colours and pruning */
    char *font;
    cv_color background;

    /* The report look. */
    cv_color text, muted_text, inverse_text, warning;
    cv_color border, hot_border, cycle_border, arrow, heaviest_arrow;
    cv_number_list steps; /* the percentages at which the second and later fills begin */
    cv_color_list fills, slower, faster;
    double title_size, name_size, figure_size, small_size;

    /* The classic look. Colours are hue, saturation and lightness. */
    cv_number_list coldest, hottest;
    double gamma, smallest_font, largest_font, thinnest_arrow, thickest_arrow;
    cv_color classic_text;
    bool filled;
} cv_theme;

/* A built-in theme by name, or else a theme file by path. */
cv_theme *cv_theme_load(const char *name, GError **error);
void cv_theme_destroy(cv_theme *theme);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_theme, cv_theme_destroy)

/* The text of a built-in theme's file, or NULL. */
const char *cv_theme_source(const char *name);

/* The classic colour for a share from 0 to 1. `skew` bends the curve; 1 leaves it straight. */
cv_color cv_theme_ramp(const cv_theme *theme, double share, double skew);
/* The percentage at which fill number `step`, from 1, begins. */
double cv_theme_step_start(const cv_theme *theme, unsigned step, double skew);
cv_color cv_theme_fill(const cv_theme *theme, double share, double skew);
/* `wanted` if it can be read on `fill`, or else whichever of the theme's text colours reads best.
 */
cv_color cv_theme_text_on(const cv_theme *theme, cv_color fill, cv_color wanted);

/* WCAG's ratio, from 1 to 21. */
double cv_color_contrast(cv_color a, cv_color b);

#endif
