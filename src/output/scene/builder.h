/* A scene in the making. */
#ifndef CALLVIZ_OUTPUT_SCENE_BUILDER_H
#define CALLVIZ_OUTPUT_SCENE_BUILDER_H

#include "callviz/names.h"
#include "callviz/output.h"

#include <math.h>

/* Graphviz cannot read back, or lay out, much longer names. */
enum { CV_LONGEST_NAME = 1000 };

/* In points. */
#define CV_ROW_GAP 20.0

typedef struct {
    cv_scene *scene;
    const cv_report *report;
    const cv_view *view; /* NULL for a flame graph */
    const cv_graph *graph;
    const cv_comparison *comparison; /* or NULL */
    const cv_source_costs *lines;    /* of the report's graph, or NULL */
    const cv_appearance *appearance;
    const cv_theme *theme;
    cv_color_by color_by; /* never CV_COLOR_BY_THEME */
    double all_calls;     /* the sum of the functions' call counts */
    double most_calls;    /* the largest of them */
    double most_self;
    unsigned *cycle_numbers; /* by cycle */
    GArray *cycles;          /* the shown ones, costliest first; their labels count from 1 */
    cv_short_name *names;    /* by box */
} cv_scene_builder;

/* With a scene that is empty. */
cv_scene_builder cv_scene_start(const cv_report *report, const cv_graph *graph,
                                const cv_comparison *comparison, const cv_appearance *appearance);
/* Short or full, as asked; for cv_short_names_destroy. */
cv_short_name *cv_scene_names(const cv_appearance *appearance, const cv_graph *graph,
                              const cv_id *functions, uint32_t count);

void cv_scene_add_nodes(cv_scene_builder *builder);
void cv_scene_add_edges(cv_scene_builder *builder);
/* Sentences for a call graph's legend, the most needed first. */
GPtrArray *cv_scene_explain(const cv_scene_builder *builder);
/* `width` is that of what stands below it, in points. `notes` are for the legend; one that
 * begins with \n starts a line. */
void cv_scene_add_header(cv_scene_builder *builder, double width, GPtrArray *notes);
/* Chooses the direction, and returns a guess at the width. */
double cv_scene_shape(cv_scene_builder *builder);
/* Boxes and arrows as gprof2dot draws them. */
void cv_scene_add_classic(cv_scene_builder *builder);

/* The page, less its margin, in the points of a scene that is shrunk as far as is legible. */
cv_size cv_scene_room(const cv_scene *scene);
cv_size cv_scene_node_size(const cv_scene_node *node);

/* The share, from 0 to 1, that colours a function. */
double cv_scene_heat(const cv_scene_builder *builder, cv_id function);
cv_color cv_scene_change_fill(const cv_scene_builder *builder, const cv_change *change);
/* The change that colours a function: in self cost, or with --color-by total in total cost. */
const cv_change *cv_scene_change(const cv_scene_builder *builder, cv_id function);
/* A cost by --time-format, or by `fallback`, a printf format; NULL for the usual words. */
cv_words cv_scene_cost(const cv_scene_builder *builder, double cost, const char *fallback);
/* "main.c:12", or for a library "from main.c:12", where it is called; NULL if unknown. For g_free.
 */
char *cv_scene_hottest_line(const cv_scene_builder *builder, cv_id function);
/* From 1; 0 unless the function is in a cycle whose totals are estimated. */
unsigned cv_scene_cycle_number(const cv_scene_builder *builder, cv_id function);
char *cv_scene_tooltip(const cv_scene_builder *builder, cv_id function);
char *cv_scene_edge_tooltip(const cv_scene_builder *builder, const cv_view_edge *edge);

GArray *cv_lines_create(void);
cv_size cv_lines_size(const GArray *lines);
/* Adds a line in the style of `like`, whose own text is ignored. */
void cv_lines_add(GArray *lines, cv_line like, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Adds `text` as lines of at most about `width` points, broken at spaces. */
void cv_lines_add_prose(GArray *lines, cv_line like, const char *text, double width);
/* Adds a name as evenly long lines of at most about `width` points, broken between its words. */
void cv_lines_add_name(GArray *lines, cv_line like, const char *name, double width);
/* Arial's width, near enough to choose line breaks and a direction without a font at hand. */
double cv_text_width(cv_text text, const cv_line *style);

void cv_notes_add(GPtrArray *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Appends `separator` unless `text` is empty, then the rest. */
void cv_append_item(GString *text, const char *separator, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

#endif
