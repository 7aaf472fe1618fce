/* A JSON profile as it was written. Saved profiles and gprof2dot's schema share one document, as
 * the key that tells them apart may come last. Members are named after their keys. */
#ifndef CALLVIZ_READERS_JSON_DOCUMENT_H
#define CALLVIZ_READERS_JSON_DOCUMENT_H

#include "readers/json/shapes.h"

enum { CV_JSON_SAVED = 1, CV_JSON_EVENTS };

typedef struct {
    const char *name, *file, *module, *process;
    uint64_t id, line, ordinal, calls, cycle;
    double self, total, samples, outermost;
    cv_json_truth kernel, one_line, group, estimated, uncertain, entry, pinned;
} cv_json_function;

typedef struct {
    uint64_t caller, callee, count;
    double total;
    cv_json_truth indirect, inlined;
} cv_json_call;

typedef struct {
    const char *file;
    uint64_t function, line;
    double self, total;
} cv_json_line;

typedef struct {
    uint64_t from, callee, count;
    double total;
} cv_json_line_call;

typedef struct {
    uint64_t parent, function, calls;
    double self, total, samples;
    cv_json_truth indirect;
} cv_json_frame;

typedef struct {
    uint64_t id;
    double total;
} cv_json_cycle;

typedef struct {
    const char *code, *message;
    cv_json_truth derived;
} cv_json_warning;

typedef struct {
    double status, wall_seconds, user_seconds, system_seconds;
    uint64_t peak_rss_bytes;
} cv_json_run;

typedef struct {
    const char *name;
    uint64_t id;
} cv_json_thread;

typedef struct {
    const char *name, *unit, *totals_from;
    cv_json_truth estimated, sampled, had_negatives;
    double period, omitted, overhead;
    GArray *row_self, *row_samples, *row_total, *edge_total, *node_self, *node_samples;
} cv_json_metric;

/* "facts", or "locations", where `row_function` and `node_function` hold locations. */
typedef struct {
    GArray *threads, *functions, *metrics;
    GArray *row_thread, *row_function, *row_calls;
    GArray *edge_thread, *edge_caller, *edge_callee, *edge_count;
    GArray *node_thread, *node_parent, *node_function, *node_calls;

    GArray *files, *location_function, *location_file, *location_line, *location_inlined_into,
        *location_listed;
    cv_json_truth by_line, knows_inlining;
    uint64_t listed_calls;
    cv_json_run run; /* in an item of "runs" */
} cv_json_facts;

typedef struct {
    const char *description, *unit;
} cv_json_cost;

typedef struct {
    GArray *callchain, *cost;
} cv_json_event;

typedef struct {
    GArray *functions;

    double callviz, total, omitted, overhead, samples, period, unrooted, uncalled;
    const char *format, *title, *metric, *unit, *totals, *totals_from;
    cv_json_truth unwound, filtered, trimmed;
    GArray *calls, *cycles, *tree, *warnings, *lines, *line_calls, *runs;
    cv_json_run run;
    cv_json_facts facts, locations;

    double version;
    GArray *costs, *events;

    /* The rest are not keys. */
    cv_reading *reading;
    bool cut_short;
    /* The events so far, added up. Functions are the file's indices, and metrics its columns. */
    cv_profile *stacks;
    uint64_t highest_index, highest_index_line;
} cv_json_document;

extern const cv_json_shape cv_json_document_shape;

/* Adds a list's functions to the profile, in order. Each is a new one: namesakes get ordinals. */
bool cv_json_add_functions(cv_json_document *document, const GArray *functions, GError **error);

void cv_json_take_event(void *top, void *element, const char *fault);
bool cv_json_read_events(cv_json_document *document, GError **error);
bool cv_json_read_saved(cv_json_document *document, GError **error);

/* Where a listed function's own facts go: to its line, if it is one. */
cv_id cv_json_location_of(const cv_json_document *document, cv_id id);

/* All these need the document's own functions in the profile, and its ids resolved. */

/* `frame_count` of the tree's items are used. */
cv_marks *cv_json_read_marks(const cv_json_document *document, uint32_t frame_count);
/* Moves self costs and calls from the functions to their lines, as far as those fit. */
void cv_json_place_on_lines(const cv_json_document *document, cv_metric *metric);
/* Whether the tables are sound, and give each function the self cost in `selves`. */
bool cv_json_facts_agree(const cv_json_document *document, const cv_json_facts *facts,
                         const double *selves);
bool cv_json_read_facts(cv_json_document *document, const cv_json_facts *facts, GError **error);
/* Whether the tables hold the document's metric, and refer only to what there is. */
bool cv_json_facts_are_sound(const cv_json_document *document, const cv_json_facts *facts,
                             uint32_t function_count);

cv_run_figures cv_json_run_figures(const cv_json_run *run);
/* Sets the profile's `runs`. False if they are unsound, or if `total` is not their mean. */
bool cv_json_read_runs(const cv_json_document *document, double total);

/* False for a name that is missing or not known. */
bool cv_json_parse_totals_source(const char *name, cv_totals_source *source);

/* Whether two costs differ by no more than printing them with six digits would explain. */
bool cv_json_costs_agree(double a, double b);

static inline double cv_json_or_zero(double value)
{
    return value > 0 ? value : 0;
}

#endif
