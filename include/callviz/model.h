/* The profile: the facts that readers report, before any total is worked out.
 *
 * Facts come in three tables, each keyed by thread and location: flat entries (own cost without a
 * stack), edges, and the frames of a call tree. Every metric has columns of costs over those
 * tables. A reader with stacks fills the tree; one without fills the other two.
 *
 * The builder's failures are sticky: past a limit, or given a negative or non-finite cost, it sets
 * `error` and goes on returning usable ids, so a reader checks once for each line or record. */
#ifndef CALLVIZ_MODEL_H
#define CALLVIZ_MODEL_H

#include "callviz/containers.h"

enum {
    CV_FUNCTION_KERNEL = 1 << 0,
    /* These two describe nodes of a graph, and so the functions of a graph that was saved. */
    CV_FUNCTION_LINE = 1 << 1,  /* one source line of `name`; its ordinal is the line number */
    CV_FUNCTION_GROUP = 1 << 2, /* it stands for several functions */
};

/* A function is (module, file, name, ordinal), and that never changes. Strings are interned, valid
 * UTF-8, and NULL when unknown; `name` is never NULL. */
typedef struct {
    const char *name, *file, *module;
    const char *process;
    uint32_t line; /* 0 when unknown */
    uint32_t ordinal;
    uint32_t flags;
    cv_id location; /* the one that says no more than "in this function" */
} cv_function;

/* A picture's "kernel" or "caller unknown", as against a group that the user asked for. */
static inline bool cv_function_is_placeholder(const cv_function *function)
{
    return (function->flags & CV_FUNCTION_GROUP) && function->ordinal == CV_NONE;
}

/* A function to add. */
typedef struct {
    cv_text name, file, module, process;
    uint32_t line, ordinal, flags;
    bool distinct; /* if another distinct one has that ordinal, take the next free one */
} cv_function_text;

/* A place in the code. */
typedef struct {
    cv_id function;     /* the innermost, which may be inlined */
    cv_id inlined_into; /* an earlier location, where its call stands; or CV_NONE */
    cv_id host;         /* the outermost function, which holds the code */
    uint32_t depth;     /* 1 if it is not inlined */
    uint32_t line;      /* 0 when unknown */
    const char *file;   /* of that line; NULL when either is unknown */
} cv_location;

/* An order by name, module, file and ordinal, which does not depend on how the input was read. */
int cv_function_compare(const cv_function *a, const cv_function *b);

typedef struct {
    const char *name; /* NULL when unknown */
    int64_t id;       /* -1 when unknown */
} cv_thread;

/* In all three tables, `thread` is CV_NONE where the input does not tell threads apart. */
typedef struct {
    cv_id thread, location;
    uint64_t calls; /* needed only where edges do not add up to it; see cv_profile_settle_calls */
} cv_flat_entry;

typedef struct {
    cv_id thread, caller, callee; /* both are locations */
    uint64_t count;
} cv_profile_edge;

typedef struct {
    cv_id thread, parent, location; /* `parent` is an earlier frame, or CV_NONE */
    uint32_t depth;                 /* 1 for a root */
    uint64_t calls;
} cv_profile_frame;

/* Values by table index; those past `length` are zero. */
typedef struct {
    double *values;
    uint32_t length;
} cv_column;

static inline double cv_column_get(const cv_column *column, cv_id index)
{
    return index < column->length ? column->values[index] : 0;
}

/* Where the totals of flat entries and edges come from. Those of the tree are always measured. */
typedef enum {
    CV_TOTALS_FROM_COUNTS, /* estimated from call counts */
    CV_TOTALS_FROM_EDGES,  /* edges have costs; a function's total is its own plus its callees' */
    CV_TOTALS_GIVEN,       /* edges and flat entries both have totals */
} cv_totals_source;

typedef struct {
    const char *name; /* as the profiler calls it: "cpu time", "cycles:u", "Ir", "alloc_space" */
    const char *unit; /* "seconds", "cycles", "instructions", "bytes", "samples", "calls"... */
    cv_totals_source totals;
    bool given_estimates; /* the given totals were themselves estimated */
    bool sampled;         /* sample counts are known */
    bool had_negatives;   /* costs, which count as zero */
    double period;        /* the cost of one sample, or 0 where that is not constant */
    double omitted;       /* cost that belongs to the whole but to no listed function */
    double overhead;      /* the profiler's own cost, which is no part of the whole */
    cv_column flat_self, flat_samples, flat_total, edge_total, frame_self, frame_samples;
} cv_metric;

typedef struct {
    char *code, *message;
    bool derived; /* analysis works it out again from the facts */
} cv_warning;

typedef struct {
    bool known;
    int status;
    double wall_seconds, user_seconds, system_seconds;
    uint64_t peak_rss_bytes;
} cv_run_figures;

/* What analysis and output need to know of a format. Its reader's row says. */
typedef struct {
    const char *name;  /* as -f takes it */
    const char *label; /* what people call it, if that differs */
    const char *verb;  /* what was done to the program, if not "profiled" */
    /* Cures, or NULL for the general ones. */
    const char *if_no_samples, *if_no_calls, *if_only_counts, *if_stacks_break;
    const char *if_run_stacks_break; /* or are missing, where `callviz run` did the recording */
    bool counts_by_address;          /* its functions are those of the symbol table */
    bool calls_enter_first_line;     /* rather than the function as a whole */
    bool run_measures_totals;        /* which this format leaves to be estimated */
    bool has_one_module;
    bool file_stands_for_module;
    bool needs_one_path;    /* for --path, a function's file or its module may fit alone */
    bool refuses_negatives; /* a metric that had some is a difference, and cannot be shown */
} cv_format;

typedef struct {
    cv_format format;
    const char *title; /* the profiled program's name, or NULL */
    bool unwound;      /* stacks came from unwinding native code, so they may break off early */
    cv_run_figures run;
    GPtrArray *runs;     /* if it is the mean of several runs, their profiles; else NULL */
    bool knows_inlining; /* a function that was inlined would show as such */
    bool saved_by_line;  /* so it is shown by line again */

    cv_function *functions;
    cv_location *locations;
    cv_thread *threads;
    cv_metric **metrics;
    cv_flat_entry *flat;
    cv_profile_edge *edges;
    cv_profile_frame *frames;
    uint32_t function_count, location_count, thread_count, metric_count;
    uint32_t flat_count, edge_count, frame_count;
    cv_id default_metric; /* the one shown without --metric */

    GArray *warnings; /* of cv_warning */
    GError *error;
    struct cv_profile_lookup *lookup;
} cv_profile;

cv_profile *cv_profile_create(void);
void cv_profile_destroy(cv_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_profile, cv_profile_destroy)
/* Only for a metric that has been taken out of its profile. */
void cv_metric_destroy(cv_metric *metric);

/* Returns the profile's one copy of `text`, repaired to UTF-8; NULL for empty text. */
const char *cv_profile_intern(cv_profile *profile, cv_text text);

/* The format of a profile made from two others. */
cv_format cv_format_join(const cv_format *a, const cv_format *b);
void cv_profile_set_format(cv_profile *profile, cv_format format);

/* Each of these finds its item, or adds it. A function keeps the lowest line that it is given. */
cv_id cv_profile_add_function(cv_profile *profile, const cv_function_text *function);
cv_id cv_profile_add_location(cv_profile *profile, cv_id function, const char *interned_file,
                              uint32_t line, cv_id inlined_into);
cv_id cv_profile_add_thread(cv_profile *profile, cv_text name, int64_t id);
cv_metric *cv_profile_add_metric(cv_profile *profile, cv_text name, cv_text unit);

/* A new metric that is described as `metric` is, but has no costs yet. */
cv_metric *cv_profile_add_metric_like(cv_profile *profile, const cv_metric *metric);

cv_function_text cv_function_text_of(const cv_function *function);
/* For an input that lists its functions again: the next distinct ones take the same ordinals. */
void cv_profile_restart_ordinals(cv_profile *profile);

/* These also add to the item's call count, unless given CV_UNKNOWN. */
cv_id cv_profile_add_flat(cv_profile *profile, cv_id thread, cv_id location, uint64_t calls);
cv_id cv_profile_add_edge(cv_profile *profile, cv_id thread, cv_id caller, cv_id callee,
                          uint64_t count);
cv_id cv_profile_add_frame(cv_profile *profile, cv_id thread, cv_id parent, cv_id location,
                           uint64_t calls);

/* A hint of about how many there will be in all. */
void cv_profile_expect(cv_profile *profile, size_t functions, size_t edges);
/* For an edge that is known not to be there yet. It spares the look-up. */
cv_id cv_profile_add_new_edge(cv_profile *profile, cv_profile_edge edge);

/* Returns the frame of the innermost of `locations`, which are root first. `depth` is at least 1.
 */
cv_id cv_profile_add_stack(cv_profile *profile, cv_id thread, const cv_id *locations, size_t depth);

/* Adds to one of a metric's columns: `cv_profile_add_cost(p, &metric->frame_self, frame, 0.25)`. */
void cv_profile_add_cost(cv_profile *profile, cv_column *column, cv_id index, double cost);

/* Adds a warning, "what happened; what to do", unless the same one is there already. */
void cv_profile_warn(cv_profile *profile, const char *code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Fails past the limit on frames, counting the inlined ones. */
void cv_profile_check_size(cv_profile *profile);

/* Moves the facts of each location l to `locations[l]`. */
void cv_profile_map_locations(cv_profile *profile, const cv_id *locations);

/* All the cost in the default metric. */
double cv_profile_whole(const cv_profile *profile);
/* The CPU time of the run that the default metric lacks; NAN if either is unknown. */
double cv_profile_unseen_seconds(const cv_profile *profile, const cv_run_figures *run);

bool cv_profile_has_lines(const cv_profile *profile);
bool cv_profile_counts_calls(const cv_profile *profile);

/* Readers give a flat entry all the calls that its function received. This leaves only those that
 * no edge or frame accounts for, so that the three tables, and two profiles, can simply be added.
 */
void cv_profile_settle_calls(cv_profile *profile);

/* Whether this is one of the profilers' names for CPU time. */
bool cv_is_cpu_time(const char *name);
/* Whether two metrics measure the same thing, as perf's cpu-clock and gprof's cpu time do. */
bool cv_metric_matches(const cv_metric *a, const cv_metric *b);

/* A copy in an order that does not depend on how the input was read, without what adds nothing.
 * Sums round by their order, so this is what makes equal profiles give equal numbers. With `only`,
 * the other metrics are left out. */
cv_profile *cv_profile_copy_sorted(const cv_profile *profile, const cv_metric *only);
/* The same, but every function and location keeps its id. */
cv_profile *cv_profile_copy_sorted_facts(const cv_profile *profile);

/* Adds `from` to `into`. Only metrics that both have are kept; fails if there is none. */
bool cv_profile_merge(cv_profile *into, const cv_profile *from, GError **error);
/* Adds the counts of `from`'s edges, and no costs. Returns where its locations went, for g_free. */
cv_id *cv_profile_add_calls(cv_profile *into, const cv_profile *from);

/* A call that was made at all stays at 1 or more. */
uint64_t cv_count_mean(uint64_t count, size_t runs);
/* The peak memory stays the largest. */
cv_run_figures cv_run_figures_mean(cv_run_figures sum, size_t runs);
/* Adds up repeated runs. The first run's thread ids stand for like threads in all the others. */
cv_profile *cv_profile_sum_runs(const GPtrArray *runs, GError **error);
/* Their mean, which keeps a reference to them. Samples are still added up, as each one adds to the
 * mean's precision. */
cv_profile *cv_profile_average_runs(GPtrArray *runs, GError **error);
/* Adds to `list` the runs that a mean was made of, or any other profile itself. Takes `profile`. */
void cv_profile_split_runs(cv_profile *profile, GPtrArray *list);

/* A list of warnings that frees its own entries. */
GArray *cv_warnings_create(void);
void cv_warnings_add(GArray *warnings, const char *code, const char *message, bool derived);
void cv_warnings_add_all(GArray *warnings, const GArray *more);

#endif
