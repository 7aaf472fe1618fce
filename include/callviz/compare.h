/* Before and after: two graphs joined, with change told from noise. */
#ifndef CALLVIZ_COMPARE_H
#define CALLVIZ_COMPARE_H

#include "callviz/analysis.h"

typedef enum {
    CV_UNCHANGED, /* also within noise or tolerance, or a mark that an `only` option suppresses */
    CV_SLOWER,
    CV_FASTER,
} cv_verdict;

/* Costs are in the metric's unit; with `shares`, fractions of each side's whole. */
typedef struct {
    double before, after;
    double noise; /* the largest difference that chance explains; NAN when unknown */
    cv_verdict verdict;
} cv_change;

typedef struct {
    cv_change self, total;
    uint64_t calls_before;
    bool added, removed;
    cv_change absolute_total; /* `total` as it is without any option; the gate judges this */
    const char *name_before;  /* NULL for an added function */
} cv_function_change;

typedef struct {
    bool shares;
    double tolerance; /* a fraction of the old whole */
    bool only_slower, only_faster;
    bool skips_slight; /* a change that would print as "<0.1%" of the larger whole is not marked */
} cv_compare_options;

/* Whether both profiles show inlined functions, so that those can be compared. */
bool cv_both_know_inlining(const cv_profile *a, const cv_profile *b);

/* If `other` is from gmon.out or gprof, and `profile` has both call counts and sampled stacks: what
 * gmon.out would have shown of `profile`. Otherwise NULL. */
cv_profile *cv_profile_narrow_to(const cv_profile *profile, const cv_profile *other);

/* One side: its graph, which is the sum of `runs` if there are any. */
typedef struct {
    const cv_graph *graph;
    const cv_graph *const *runs; /* with --repeats, each run apart */
    size_t run_count;
} cv_side;

typedef struct {
    /* Both sides' functions and edges, in a profile of its own, with the new side's numbers (the
     * mean, for repeated runs) and no tree. A removed function or edge costs 0. */
    cv_graph *graph;
    cv_function_change *functions; /* by function id in `graph` */
    cv_change *edges;              /* by edge in `graph`; NAN costs where unknown */
    cv_change whole;               /* always absolute */
    cv_compare_options options;
    cv_side sides[2];               /* borrowed; the old one first */
    cv_id *joined_ids[2];           /* by each side's node: its function in `graph` */
    cv_graph *plain_new_side;       /* in a simplified comparison: what it joined, with its tree */
    char *noise_note;               /* one sentence on how change was told from noise */
    size_t runs_before, runs_after; /* 1 without repeats */
    GPtrArray *regressions; /* a sentence for each thing that the gate found to have grown */
} cv_comparison;

cv_comparison *cv_comparison_create(const cv_side *before, const cv_side *after,
                                    const cv_compare_options *options, GError **error);
/* The same comparison, between graphs made plainer for drawing. */
cv_comparison *cv_comparison_simplify(const cv_comparison *comparison, GError **error);
void cv_comparison_destroy(cv_comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_comparison, cv_comparison_destroy)

/* A frame of either side's call tree. Costs are as in a `cv_change`, the old one first. */
typedef struct {
    cv_id parent, function; /* an earlier frame or CV_NONE; an id in the comparison's graph */
    double self[2], total[2];
} cv_joined_frame;

/* Returns an array of cv_joined_frame. Not for a simplified comparison. */
GArray *cv_comparison_join_trees(const cv_comparison *comparison);

/* Whether a function's self cost or total changed by at least this share of the old whole. */
bool cv_comparison_reaches(const cv_comparison *comparison, cv_id function, double share);

/* Drops from `copy`, a copy of the comparison's graph, the functions and edges that changed by less
 * than these shares. Returns the changes of the edges that are left, for g_free. */
cv_change *cv_comparison_apply_thresholds(const cv_comparison *comparison, cv_graph *copy,
                                          double node_share, double edge_share);

/* Rules on how much may grow. */
typedef struct cv_gate cv_gate;

/* `rules` are the values of --fail-above, ending in NULL. A mistake is a usage error. */
cv_gate *cv_gate_create(char **rules, double floor_percent, GError **error);
void cv_gate_destroy(cv_gate *gate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_gate, cv_gate_destroy)

/* Fills `comparison->regressions`, and warns of growth within noise. It fails where it cannot
 * judge: on an empty profile or a failed run, or on a rule that matches nothing or meets broken
 * stacks. */
bool cv_gate_judge(cv_gate *gate, cv_comparison *comparison, GError **error);

#endif
