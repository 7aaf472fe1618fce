/* The writers, and the wording that they share. Each writer appends to a string. */
#ifndef CALLVIZ_OUTPUT_H
#define CALLVIZ_OUTPUT_H

#include "callviz/scene.h"
#include "callviz/source.h"

/* What is being reported. */
typedef struct {
    const cv_graph *graph;           /* with a comparison, its joined graph */
    const cv_comparison *comparison; /* or NULL */
    const cv_graph *newest;          /* `graph`, or a comparison's new side, which has its tree */
    const char *title;
    bool full_names;
    const GPtrArray *other_metrics; /* a graph like `graph` for each, where an output needs them */
    const GPtrArray *runs;          /* the same for each run that it is the mean of */
} cv_report;

typedef struct {
    unsigned width; /* in columns; 0 where lines may be of any length */
    bool color;
    bool beside_messages; /* its reader also sees standard error, so it need not repeat that */
} cv_terminal;

/* The view may be of a simplified copy of the report's graph. `lines` are the latter's, or NULL. */
cv_scene *cv_scene_create(const cv_report *report, const cv_view *view,
                          const cv_source_costs *lines, const cv_appearance *appearance);

/* `stacks` is the report's graph or its comparison's new side, or a simplified copy; and
 * `comparison` likewise. */
cv_scene *cv_scene_create_flame(const cv_report *report, const cv_graph *stacks,
                                const cv_comparison *comparison, const cv_pruning *pruning,
                                const cv_appearance *appearance);

void cv_write_dot(GString *out, const cv_scene *scene);
void cv_write_json(GString *out, const cv_report *report);
/* The thresholds choose the rows, and the node budget limits their number. */
void cv_write_top(GString *out, const cv_report *report, const cv_pruning *pruning,
                  const cv_terminal *terminal);
void cv_write_tree(GString *out, const cv_report *report, const cv_pruning *pruning,
                   const cv_terminal *terminal);
/* `excerpts` are from cv_annotate_source, for the report's newest graph. */
void cv_write_source(GString *out, const cv_report *report, const GArray *excerpts,
                     const cv_pruning *pruning, const cv_terminal *terminal);
/* The same without its summary. */
void cv_write_excerpts(GString *out, const cv_report *report, const GArray *excerpts,
                       const cv_pruning *pruning, const cv_terminal *terminal);
/* For the functions that --function chose, or else for this many hot spots; 0 is all. */
void cv_write_callers(GString *out, const cv_report *report, uint32_t hot_spots,
                      const cv_pruning *pruning, const cv_terminal *terminal);
/* `costs` are the lines of the report's graph, or NULL. */
void cv_write_digest(GString *out, const cv_report *report, const cv_source_costs *costs,
                     const cv_terminal *terminal);
void cv_write_csv(GString *out, const cv_report *report);

/* A picture that the same command writes. */
typedef struct {
    char *path;    /* relative to the output that links it */
    bool is_shown; /* browsers show its type inside a page */
} cv_link;

/* The graph is `pictures`, of cv_link, or else `scene` as a Mermaid flowchart. */
bool cv_write_folded(GString *out, const cv_graph *graph, GError **error);
/* There is a graph for each metric, the default first. `title` may be NULL. */
bool cv_write_pprof(GString *out, const cv_graph *const *graphs, size_t count, const char *title,
                    GError **error);
void cv_write_markdown(GString *out, const cv_report *report, const GArray *pictures,
                       const cv_scene *scene);

/* Ends that with what cv_write_excerpts wrote, or as much of it as a comment has room for. */
void cv_write_markdown_source(GString *out, const cv_report *report, const char *listing);

/* Makes the report again for another metric, or for one thread. Either may be NULL for the
 * report's own. The slice lasts until the next call. Fails if a side lacks the metric. */
typedef struct {
    bool (*make)(void *data, const char *metric, const cv_thread *thread, cv_report *slice);
    void *data;
    bool has_other_metrics; /* false if the user asked for one */
} cv_slicer;

typedef struct {
    const cv_scene *scene;
    cv_text svg; /* the scene as Graphviz draws it */
} cv_page_picture;

/* What to give cv_annotate_source. */
typedef struct {
    const cv_source_search *search; /* NULL without --source */
    double least_share;
    GArray *warnings;
} cv_source_request;

typedef struct {
    cv_page_picture picture;
    cv_page_picture printed; /* all zero where `picture` will do on paper */
    const cv_graph *drawn;   /* what `picture` was made from */
    const cv_slicer *slicer;
    cv_source_request source;
} cv_page_parts;

void cv_write_html(GString *out, const cv_report *report, const cv_page_parts *parts);

/* The functions, hottest first or by the size of their change, for g_free. */
cv_id *cv_report_rank(const cv_report *report);
/* Puts some of those in the order that people read, and returns how many to list, at most `most`.
 * A comparison has its regressions first, then its improvements, and room for both. */
uint32_t cv_report_arrange(const cv_report *report, cv_id *ranked, uint32_t count, uint32_t most);
/* That order in words, for a comparison. */
#define CV_COMPARISON_ORDER "regressions, then improvements, then the rest"
/* Whether a profile does not say who calls whom, so that totals are unknown. */
bool cv_report_is_flat(const cv_report *report);
/* "function", or "group" after --group-by. */
const char *cv_node_noun(const cv_graph *graph);
/* In a comparison; NAN where either count is unknown. */
double cv_calls_gained(const cv_report *report, cv_id function);

/* Short texts, returned by value so that they can stand in a call: `cv_format_...().text`. */
typedef struct {
    char text[96];
} cv_words;

enum { CV_LONGEST_UNIT = 24 };

/* "0.49 s", "258 ms", "1.5 MiB", "70.5M cycles". */
cv_words cv_format_cost(double cost, const char *unit);
/* "258 → 402 ms", in one unit unless they are far apart: "54 → 3.07M cycles". */
cv_words cv_format_costs(double before, double after, const char *unit);
/* "42", "2,785", "243k", "70.5M". */
cv_words cv_format_count(uint64_t count);
/* "242,785". */
cv_words cv_format_exact(uint64_t count);
/* A share from 0 to 1: "18.5%", "<0.1%", "0%", "100%". */
cv_words cv_format_share(double share);
/* "~44%" or "~1.2 s" for a total that may be far off; otherwise as above. */
cv_words cv_format_total_share(double share, bool uncertain);
cv_words cv_mark_uncertain(cv_words total, bool uncertain);
/* "258 → 402 ms ▲ 56%", or with shares "12.0% → 15.5% ▲ 3.5 pts". No mark if it is unchanged. */
cv_words cv_format_change(const cv_comparison *comparison, const cv_change *change);

/* A user's text made safe to show, for g_free: valid UTF-8, with control characters, direction
 * overrides and non-characters as visible escapes, cut with "…" to `most` characters (0: no limit).
 * It still needs escaping for the output's own syntax. */
char *cv_printable(const char *text, size_t most);

/* `name`, followed by its printable file and line if the node is one line; for g_free. */
char *cv_name_with_line(const char *name, const cv_function *function);

/* Printable, for g_free: "parse.c:12"; and a path, relative if it is inside the current folder. */
char *cv_place_text(const char *file, uint32_t line);
char *cv_path_for_people(const char *path);

/* The lines that head a report: the whole and its samples, then any on the comparison, the
 * threads, the run, the profiler's overhead and filters. They are printable. */
GPtrArray *cv_summary_lines(const cv_report *report);

/* The one line that heads a picture, for g_free. It is printable. */
char *cv_summary_brief(const cv_report *report);

/* "time", "cycles" or "cost": the word for what is measured, as in "self time". */
const char *cv_cost_noun(const cv_metric *metric);

#endif
