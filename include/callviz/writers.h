/* The types of output. Each is one row in a table. */
#ifndef CALLVIZ_WRITERS_H
#define CALLVIZ_WRITERS_H

#include "callviz/output.h"
#include "callviz/render.h"
#include "callviz/source.h"

typedef struct {
    double node_percent, edge_percent; /* negative unless given */
    int max_nodes;                     /* negative unless given */
} cv_pruning_options;

/* What the user asked of every output. */
typedef struct {
    cv_appearance appearance;
    cv_pruning_options pruning;
    bool has_title;
    bool shows_source; /* in HTML and Markdown */
    double dpi;        /* 0 unless given */
} cv_output_settings;

/* The thresholds and budget that the settings come to. */
cv_pruning cv_pruning_from(const cv_output_settings *settings, const cv_graph *graph);

typedef struct {
    cv_scene *scene; /* NULL until composed */
    GString *dot;
} cv_picture;

/* The outputs of one report. Each picture is composed and laid out once for them all. */
typedef struct {
    cv_report report;
    const cv_output_settings *settings;
    cv_source_search source_search;
    cv_renderer *renderer; /* borrowed; NULL if no output needs it */
    const cv_slicer *slicer;
    GArray *warnings; /* borrowed; of cv_warning */

    cv_picture graph, flame;
    const cv_picture *laid_out; /* the one that the renderer holds, or NULL */
    const cv_graph *simplified; /* `plain_copy`, or else the report's own */
    cv_graph *plain_copy;
    cv_comparison *simplified_comparison;
} cv_outputs;

void cv_outputs_finish(cv_outputs *outputs);

/* Outputs for people show inlined functions by default; those for programs keep to the counts. */
typedef enum { CV_FOR_PEOPLE, CV_FOR_PROGRAMS, CV_AUDIENCES } cv_audience;

/* One output. */
typedef struct {
    const char *type;
    cv_terminal terminal;
    const GArray *pictures; /* of cv_link */
} cv_output_request;

typedef struct {
    const char *names; /* for -T, and as extensions; separated by spaces */
    cv_audience audience;
    bool is_picture; /* so a classic theme makes it one for programs, and --fit applies */
    bool needs_graphviz;
    bool takes_source;         /* with --source */
    bool is_source;            /* even without it */
    bool needs_sorted_profile; /* see cv_profile_copy_sorted */
    bool needs_all_metrics;
    bool cannot_compare;
    bool holds_profile; /* whole, so that it may replace its own input */
    bool (*write)(GString *out, cv_outputs *outputs, const cv_output_request *request,
                  GError **error);
} cv_writer;

/* Any type that is not callviz's own is Graphviz's to draw. */
const cv_writer *cv_writer_for(const char *type);
extern const cv_writer cv_graphviz_writer;

#endif
