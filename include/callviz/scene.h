/* A view with its labels, colours and widths settled. All text in it is printable but unescaped. */
#ifndef CALLVIZ_SCENE_H
#define CALLVIZ_SCENE_H

#include "callviz/style.h"
#include "callviz/view.h"

/* The smallest type, in points, that a fitted picture has on its page. */
#define CV_LEGIBLE_SIZE 7.0

typedef enum {
    CV_COLOR_BY_THEME,
    CV_COLOR_BY_SELF,
    CV_COLOR_BY_TOTAL,
    CV_COLOR_BY_CALLS,
} cv_color_by;

typedef enum {
    CV_DIRECTION_AUTO,
    CV_DIRECTION_DOWN,
    CV_DIRECTION_ACROSS,
} cv_direction;

enum {
    CV_LABEL_SELF_COST = 1 << 0,
    CV_LABEL_SELF_SHARE = 1 << 1,
    CV_LABEL_TOTAL_COST = 1 << 2,
    CV_LABEL_TOTAL_SHARE = 1 << 3,
};

typedef struct {
    const cv_theme *theme;
    cv_color_by color_by;
    cv_direction direction;
    double skew;
    unsigned labels;         /* CV_LABEL_ flags; 0 for the two shares */
    unsigned label_order[4]; /* the same flags as they were given, then zeros */
    const char *time_format; /* one validated printf conversion, or NULL */
    bool strip, wrap, full_names, no_header, show_samples, color_by_difference;
    bool flame;                     /* --view flame */
    bool no_page;                   /* --fit none */
    double page_width, page_height; /* in points; 0 for none */
} cv_appearance;

/* In points. */
typedef struct {
    double width, height;
} cv_size;

typedef struct {
    double left, bottom, width, height;
} cv_place;

typedef struct {
    char *text;
    double size;
    cv_color color;
    bool bold, italic;
} cv_line;

/* Box number i is node `n<i + 1>` in DOT, and has that as its <title> in SVG. */
typedef struct {
    cv_id function;
    char *name;    /* on one line; no two boxes have the same */
    char *figures; /* the main numbers, on one line */
    char *tooltip;
    GArray *lines; /* of cv_line: the label */
    cv_color fill, border, text;
    double border_width;
    double least_width; /* in points */
    cv_place place;     /* in a flame graph */
    bool filled, dashed, on_heaviest_path;
    bool is_cold;                /* its fill carries no news */
    const cv_function *identity; /* `function` itself, as ids differ from graph to graph */
} cv_scene_node;

typedef struct {
    cv_id from, to; /* boxes */
    char *label;    /* lines are joined by \n; may be empty */
    char *tooltip;
    cv_color color, label_color;
    double width, label_size;
    unsigned span;   /* the fewest rows or columns that it crosses */
    unsigned weight; /* 1 to 100: how much it matters that it be short and straight */
    bool dashed, on_heaviest_path;
    bool primary;  /* the way by which its target hangs from a root */
    cv_id in_view; /* the edge that it draws */
} cv_scene_edge;

typedef struct {
    cv_line label;
    cv_color fill;
} cv_swatch;

typedef struct {
    const cv_theme *theme;
    cv_direction direction;         /* never CV_DIRECTION_AUTO */
    double page_width, page_height; /* in points; 0 for no limit */
    GArray *header;                 /* of cv_line: above the key; empty for no header */
    cv_line key_title;
    GArray *key;    /* of cv_swatch */
    GArray *legend; /* of cv_line: below the key */
    char *coverage; /* "19 of 98 functions shown, holding 69% of self time" */
    cv_scene_node *nodes;
    cv_id *node_order; /* in which to declare them: Graphviz starts its rows from that */
    cv_scene_edge *edges;
    uint32_t node_count, edge_count;
    bool is_placed;        /* a flame graph, whose boxes have their places */
    bool squeezed;         /* narrowness matters more than straight arrows */
    unsigned grid_columns; /* for boxes with no arrows at all; otherwise 0 */
    double rank_gap;       /* between rows or columns, in points */
    double node_gap;       /* within them */
    double smallest_text;  /* in points */
} cv_scene;

/* Guesses, from the sizes of its labels, which of a scene's boxes fit its page in one direction.
 * Sets `keep` for the view's essential boxes, and for each other that still fits. Returns the size
 * of those as a part of the page, which is over 1 only if the essential ones do not fit. */
double cv_scene_plan(const cv_scene *scene, const cv_view *view, cv_direction direction,
                     bool *keep);
/* Sets the arrows' spans so that Graphviz ranks the boxes as the guess does, with no row wider than
 * `part` of the page if that can be helped. Returns the guessed size. */
cv_size cv_scene_stagger(cv_scene *scene, double part);
/* By the same guess, the size of the whole scene as a part of its page. */
double cv_scene_fullness(const cv_scene *scene);

void cv_scene_destroy(cv_scene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_scene, cv_scene_destroy)

#endif
