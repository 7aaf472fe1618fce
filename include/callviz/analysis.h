/* From a profile's facts to a weighted graph, and from that to the part worth drawing. */
#ifndef CALLVIZ_ANALYSIS_H
#define CALLVIZ_ANALYSIS_H

#include "callviz/model.h"

/* A user's regular expression. */
typedef struct cv_pattern cv_pattern;

/* A mistake is a usage error that names `option`. */
cv_pattern *cv_pattern_create(const char *option, const char *expression, GError **error);
void cv_pattern_destroy(cv_pattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_pattern, cv_pattern_destroy)
bool cv_pattern_matches(cv_pattern *pattern, const char *text);
/* Matches the full name or the short one. */
bool cv_pattern_matches_name(cv_pattern *pattern, const char *name);
/* Matches either of those, or the name as people write it. */
bool cv_pattern_matches_function(cv_pattern *pattern, const cv_function *function);
/* Fails if a match was given up at PCRE2's match limit. */
bool cv_pattern_check(const cv_pattern *pattern, GError **error);

/* A function in the graph. */
typedef struct {
    double self, total, samples;
    double outermost; /* the cost of the stacks that start here; 0 without stacks */
    uint64_t calls;   /* every call received, or CV_UNKNOWN */
    cv_id cycle;      /* or CV_NONE */
    bool present;     /* if not, the other fields mean nothing */
    bool estimated;
    bool uncertain; /* the estimate may be off by over a tenth of the whole */
    bool calls_itself;
    bool entry;    /* a program's or a thread's first function */
    bool pinned;   /* the user asked for it by name */
    bool chosen;   /* by --function */
    bool library;  /* code that is folded: its self cost holds that of the library beneath it */
    bool start_up; /* library code that only leads to the user's, from the top of the stack */
} cv_node;

typedef struct {
    cv_id caller, callee;
    uint64_t count; /* or CV_UNKNOWN */
    double total;   /* NAN where it cannot be known, as on an estimated recursive call */
    bool indirect;  /* it passes through functions that were hidden */
    bool inlined;   /* wherever the call stands */
} cv_edge;

/* A place in the call tree, with the chosen threads added up. */
typedef struct {
    cv_id parent, function; /* `parent` is an earlier frame, or CV_NONE */
    cv_id location;         /* in the tree by line, the profile's; otherwise CV_NONE */
    bool indirect, inlined; /* as for an edge */
    double self, total, samples;
    uint64_t calls;
} cv_frame;

typedef struct {
    cv_frame *frames;
    uint32_t count;
} cv_call_tree;

/* Cost at one source line of a node: its own, or that of a call made there. */
typedef struct {
    const char *file;
    uint32_t line;
    cv_id function, callee; /* the latter is CV_NONE for the line's own cost */
    uint64_t count;
    double self, total; /* the latter includes the former, and may be NAN */
} cv_site;

/* How finely a graph tells a profile's locations apart. */
typedef struct {
    bool inlined;      /* inlined functions are nodes of their own */
    bool lines;        /* each source line is a node */
    bool folds_system; /* once the graph is filtered, a call into the system's code is one node */
} cv_grain;

/* Which node each location belongs to. A function that is a node has its id in the profile. */
typedef struct cv_node_map cv_node_map;

typedef struct {
    double total;
    uint32_t size;
} cv_cycle;

typedef struct {
    cv_id thread;
    double cost;
} cv_thread_share;

/* One metric of a profile, for some of its threads, with cycles and totals worked out. */
typedef struct {
    cv_profile *profile; /* borrowed */
    const cv_metric *metric;
    cv_grain grain;
    cv_node_map *map;
    const cv_function *functions; /* by node: what it stands for */
    double total;                 /* the whole: the present functions' self cost, plus `omitted` */
    double omitted;               /* self cost that filters and thresholds removed */
    size_t runs;                  /* it is the mean of this many, whose sum `profile` is; or 0 */
    double samples;               /* behind the whole; NAN when unknown */
    bool estimated;               /* totals come from call counts */
    bool filtered;                /* it is no longer all that the profile holds for this metric */
    bool trimmed;    /* functions or edges were dropped, so totals cannot be worked out again */
    bool folded;     /* some library code went into the function by which it was called */
    bool refined;    /* totals were worked out for whole functions, and then shared out */
    bool capped;     /* a total had to be changed to fit the others */
    double unrooted; /* the cost of stacks that broke off before reaching an entry */
    double uncalled; /* from counts: the cost under functions that nothing calls, but for main */

    cv_node *nodes; /* by id */
    cv_edge *edges; /* in order of caller; both ends are present */
    cv_frame *tree; /* NULL without stacks */
    cv_cycle *cycles;
    cv_thread_share *threads; /* costliest first */
    uint32_t node_count, edge_count, frame_count, cycle_count, thread_count;

    /* Function f calls through edges[first_out[f]] up to first_out[f + 1], and is called through
     * edges[in_edges[i]] for i from first_in[f] up to first_in[f + 1]. */
    uint32_t *first_out, *first_in;
    cv_id *in_edges;
    /* The present functions, callers first. A cycle's members stand together, entries first. */
    cv_id *order;
    uint32_t function_count;

    /* What `cv_graph_lines` goes by: `tree` with frames told apart by line, or else sites. */
    bool has_lines;
    cv_call_tree tree_by_line;
    cv_site *sites;
    uint32_t site_count;

    GArray *warnings; /* the profile's, then those of the diagnosis */
} cv_graph;

typedef struct {
    const char *metric;    /* NULL for the profile's default */
    const char *thread;    /* a regular expression, or NULL for all */
    const cv_thread *only; /* if not NULL, the threads of this name, and of this id if it has one */
    bool call_ratios;      /* estimate totals even where they were measured */
    cv_grain grain;
} cv_selection;

/* By the name that --metric takes, or NULL for the profile's default. */
const cv_metric *cv_choose_metric(const cv_profile *profile, const char *name, GError **error);

cv_graph *cv_graph_create(cv_profile *profile, const cv_selection *selection, GError **error);
/* Adds to its warnings what is wrong with the profile, and the cure. */
void cv_graph_diagnose(cv_graph *graph, const cv_selection *selection);
cv_graph *cv_graph_copy(const cv_graph *graph);
void cv_graph_destroy(cv_graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_graph, cv_graph_destroy)

static inline const cv_function *cv_graph_function(const cv_graph *graph, cv_id function)
{
    return &graph->functions[function];
}

/* Whether the call tree holds every stack, so that it says exactly who leads to whom. */
static inline bool cv_graph_has_stacks(const cv_graph *graph)
{
    return graph->tree && !graph->trimmed;
}

/* Whether it can no longer be worked out from the profile's facts alone. */
static inline bool cv_graph_is_rewritten(const cv_graph *graph)
{
    return graph->filtered || graph->folded;
}

bool cv_graph_has_uncertain(const cv_graph *graph);

/* Whether a node only leads from the start of a program or thread to the user's code. */
bool cv_graph_is_start_up(const cv_graph *graph, cv_id function);

/* From 0 to 1; 0 when the whole is zero. */
static inline double cv_graph_share(const cv_graph *graph, double cost)
{
    return graph->total > 0 ? cost / graph->total : 0;
}

/* The present functions by self cost, then total, then calls, then name; for g_free. */
cv_id *cv_graph_rank(const cv_graph *graph);

/* The nodes that code at a location is inside, outermost first. */
typedef struct {
    cv_id function, location;
    bool inlined;
} cv_step;

enum { CV_MOST_STEPS = CV_MAX_INLINE_DEPTH + 1 };

/* Fills `steps` for a frame of a stack, and returns their number. */
size_t cv_graph_frame_steps(const cv_graph *graph, cv_id location, cv_step *steps);
/* The same without stacks, where the first is the node at which calls arrive. */
size_t cv_graph_flat_steps(const cv_graph *graph, cv_id location, cv_step *steps);

/* A source line of a node. */
typedef struct {
    cv_id function;
    uint32_t line;
    const char *file;
    double self, total; /* the latter is NAN when unknown */
    uint32_t first_call, call_count;
} cv_source_line;

typedef struct {
    cv_id line, callee;
    uint64_t count;
    double total; /* NAN when unknown */
} cv_line_call;

typedef struct {
    cv_source_line *lines; /* by node, file and line */
    cv_line_call *calls;   /* by line, then by callee */
    uint32_t line_count, call_count;
} cv_source_costs;

/* The present nodes' lines; NULL if the profile has none. */
cv_source_costs *cv_graph_lines(const cv_graph *graph);
void cv_source_costs_destroy(cv_source_costs *costs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_source_costs, cv_source_costs_destroy)

/* The first of a node's lines, which stand together; `count` may be 0. `costs` may be NULL. */
const cv_source_line *cv_source_lines_of(const cv_source_costs *costs, cv_id function,
                                         uint32_t *count);
/* Where to look for a node's cost: its line with the most self cost, or, for library code, the
 * line of another node that calls it most. NULL if there is none. `costs` may be NULL. */
const cv_source_line *cv_graph_hottest_line(const cv_graph *graph, const cv_source_costs *costs,
                                            cv_id function);

/* The part of a function's total that no known caller asked for; 0 where a program starts. */
double cv_graph_cost_without_caller(const cv_graph *graph, cv_id function);

enum { CV_LONGEST_PATH = 6 };

/* A function's callers, nearest first, with each recursion once. */
typedef struct {
    cv_id callers[CV_LONGEST_PATH];
    uint32_t length;
    bool goes_on;
    double total;
    /* The call that the user's own code makes: which caller holds it, and where. 0 if unknown. */
    uint32_t line_holder, line;
    const char *file;
} cv_call_path;

/* Of cv_call_path, heaviest first. They are exact with stacks, and in proportion without. */
GArray *cv_graph_paths_to(const cv_graph *graph, cv_id function, unsigned most);

typedef enum { CV_BY_FUNCTION, CV_BY_MODULE, CV_BY_FILE, CV_BY_SCOPE } cv_grouping;

/* Lists are NULL or end in NULL. */
typedef struct {
    char **focus, **ignore, **hide, **hide_module, **fold; /* regular expressions */
    char **roots, **leaves, **functions;                   /* globs */
    cv_grouping grouping;
    char **paths;
    int depth; /* negative for no limit */
    bool relative;
    bool may_miss; /* a pattern that matches nothing is no error */
} cv_filters;

/* Filters the graphs alike. A pattern that matches in none of them is an error. */
bool cv_graphs_filter(cv_graph *const *graphs, size_t count, const cv_filters *filters,
                      GError **error);

/* Whether a glob matches a function's full, short or public name. */
bool cv_glob_matches_function(const char *glob, const cv_function *function);

/* Sets the error for a pattern that matches no function, with the nearest names. */
void cv_graph_fail_unmatched(const cv_graph *graph, const char *option, const char *pattern,
                             GError **error);

/* The call tree, with a tight recursion's levels past `most` added to the last one kept, which
 * `is_deeper` then marks, by frame. A `most` of 0 keeps all. Both are for g_free. */
cv_call_tree cv_graph_limit_recursion(const cv_graph *graph, unsigned most, bool **is_deeper);

/* A copy of the graph of a sum of runs, with the costs and counts of their mean. */
cv_graph *cv_graph_mean(const cv_graph *sum, size_t runs);

/* Drops functions and edges whose totals are under these shares. No other number changes. */
void cv_graph_apply_thresholds(cv_graph *graph, double node_share, double edge_share);

/* A copy made for drawing: the kernel is one function but for its `hot_kernel` hottest, the
 * start-up frames are gone, and what reaches no entry hangs under "caller unknown". It may be
 * NULL if that changes nothing. */
cv_graph *cv_graph_simplify(const cv_graph *graph, unsigned hot_kernel);
/* Returns such a copy of each, never NULL, with the kernel folded in all of them or in none. */
GPtrArray *cv_graphs_simplify_alike(const cv_graph *const *graphs, size_t count);

#endif
