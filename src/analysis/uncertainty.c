/* Which estimated totals may be far off. Whatever the calls cost, a total is at least the self
 * cost of the functions that it dominates, and at most that of those that it can reach. */
#include "analysis/graph.h"

enum { TRACKED = 64, MOST_PASSES = 8, STEPS_PER_EDGE = 50 };

typedef struct {
    const cv_graph *graph;
    const uint32_t *positions;
    const bool *is_idle; /* by position from 1: it leads to no cost, as most in a large profile */
    uint32_t *above;     /* by position from 1: that of its nearest dominator; 0 for none */
    size_t patience;
} dominators;

/* When patience runs out, less is dominated, and so more is marked. */
static uint32_t common_dominator(dominators *d, uint32_t a, uint32_t b)
{
    for (; a != b && d->patience; d->patience--)
        if (a > b)
            a = d->above[a];
        else
            b = d->above[b];
    return a == b ? a : 0;
}

/* One pass of Cooper, Harvey and Kennedy's method. Returns whether anything changed. */
static bool refine_dominators(dominators *d, bool is_first)
{
    const cv_graph *graph = d->graph;
    bool changed = false;
    for (uint32_t at = 1; at <= graph->function_count; at++) {
        cv_id f = graph->order[at - 1];
        if (d->is_idle[at] || (!is_first && !d->above[at]))
            continue;
        uint32_t found = is_first ? CV_NONE : d->above[at];
        for (uint32_t i = graph->first_in[f]; found && i < graph->first_in[f + 1]; i++) {
            const cv_edge *edge = &graph->edges[graph->in_edges[i]];
            uint32_t caller = d->positions[edge->caller] + 1;
            if (cv_edge_was_taken(edge) && (caller < at || !is_first))
                found = found == CV_NONE ? caller : common_dominator(d, found, caller);
        }
        found = found == CV_NONE || (found && cv_unattributed_calls(graph, f) > 0) ? 0 : found;
        changed |= found != d->above[at];
        d->above[at] = found;
    }
    return changed;
}

/* By position from 1. */
static double *find_least_totals(const cv_graph *graph, const uint32_t *positions,
                                 const bool *is_idle)
{
    g_autofree uint32_t *above = g_new0(uint32_t, graph->function_count + 1);
    dominators d = {graph, positions, is_idle, above,
                    STEPS_PER_EDGE * ((size_t)graph->edge_count + 1000)};
    refine_dominators(&d, true);
    for (unsigned pass = 1; graph->cycle_count && refine_dominators(&d, false); pass++)
        if (pass == MOST_PASSES)
            d.patience = 0;
    double *least = g_new0(double, graph->function_count + 1);
    for (uint32_t at = graph->function_count; at > 0; at--) {
        least[at] += graph->nodes[graph->order[at - 1]].self;
        least[above[at]] += least[at];
    }
    return least;
}

/* What a function can reach: exactly among the hottest, and for the rest a sum that may count some
 * twice. */
typedef struct {
    uint64_t hottest;
    double rest;
} reach;

typedef struct {
    reach *of; /* by function */
    double costs[TRACKED], rest, whole;
} reaches;

static void track_hottest(const cv_graph *graph, reaches *r)
{
    cv_id hottest[TRACKED];
    uint32_t count = 0;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        double self = r->of[f].rest = graph->nodes[f].self;
        r->whole += self;
        if (self == 0 || (count == TRACKED && self < r->costs[TRACKED - 1]))
            continue;
        uint32_t at = count < TRACKED ? count++ : TRACKED - 1;
        for (; at > 0 && r->costs[at - 1] < self; at--) {
            r->costs[at] = r->costs[at - 1];
            hottest[at] = hottest[at - 1];
        }
        r->costs[at] = self;
        hottest[at] = f;
    }
    r->rest = r->whole;
    /* Which of several equals made the list depends on the order of reading, so none does. */
    for (uint32_t i = 0; i < count && (count < TRACKED || r->costs[i] > r->costs[TRACKED - 1]);
         i++) {
        r->of[hottest[i]] = (reach){(uint64_t)1 << i, 0};
        r->rest -= r->costs[i];
    }
}

static void spread_reaches(const cv_graph *graph, reaches *r)
{
    for (uint32_t end = graph->function_count, size; end > 0; end -= size) {
        cv_id cycle = graph->nodes[graph->order[end - 1]].cycle;
        size = cycle == CV_NONE ? 1 : graph->cycles[cycle].size;
        reach sum = {0, 0};
        for (uint32_t i = end - size; i < end; i++) {
            cv_id f = graph->order[i];
            sum = (reach){sum.hottest | r->of[f].hottest, sum.rest + r->of[f].rest};
            for (const cv_edge *edge = graph->edges + graph->first_out[f];
                 edge < graph->edges + graph->first_out[f + 1]; edge++)
                if (cv_edge_was_taken(edge) && !cv_edge_is_recursive(graph, edge))
                    sum = (reach){sum.hottest | r->of[edge->callee].hottest,
                                  sum.rest + r->of[edge->callee].rest};
        }
        for (uint32_t i = end - size; i < end; i++)
            r->of[graph->order[i]] = (reach){sum.hottest, MIN(sum.rest, r->rest)};
    }
}

static bool reaches_over(const reaches *r, cv_id f, double limit)
{
    double cost = r->of[f].rest;
    for (uint64_t bits = r->of[f].hottest; bits && cost <= limit; bits &= bits - 1)
        cost += r->costs[__builtin_ctzll(bits)];
    return cost > limit;
}

static bool has_warning(const cv_profile *profile, const char *code)
{
    for (unsigned i = 0; i < profile->warnings->len; i++)
        if (strcmp(g_array_index(profile->warnings, cv_warning, i).code, code) == 0)
            return true;
    return false;
}

/* No call from a library is recorded, so a callback seems to have no caller, and takes with it cost
 * that belongs under main. A thread's own function looks the same, but rightly. */
static double measure_unrooted(const cv_graph *graph)
{
    cv_id main_function = cv_graph_find_main(graph);
    if (main_function == CV_NONE || !graph->edge_count || has_warning(graph->profile, "threads"))
        return 0;
    double cost = 0;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        if (f != main_function && graph->first_in[f] == graph->first_in[f + 1] &&
            graph->nodes[f].calls == CV_UNKNOWN && !cv_is_start_up(graph->functions[f].name))
            cost += graph->nodes[f].total;
    }
    double outside_main = 0;
    for (uint32_t i = 0; i < graph->function_count; i++)
        outside_main += graph->nodes[graph->order[i]].self;
    return MAX(0, MIN(cost, outside_main - graph->nodes[main_function].total));
}

void cv_graph_mark_uncertain(cv_graph *graph)
{
    g_autofree reach *of = g_new0(reach, graph->node_count);
    reaches r = {.of = of};
    track_hottest(graph, &r);
    if (r.whole == 0 || !graph->edge_count)
        return;
    spread_reaches(graph, &r);
    g_autofree uint32_t *positions = cv_graph_positions(graph);
    g_autofree bool *is_idle = g_new0(bool, graph->function_count + 1);
    for (uint32_t i = 0; i < graph->function_count; i++)
        is_idle[i + 1] =
            graph->nodes[graph->order[i]].total == 0 && !reaches_over(&r, graph->order[i], 0);
    g_autofree double *least = find_least_totals(graph, positions, is_idle);
    double margin = CV_FAR_OFF * r.whole * (1 + 1e-9), unrooted = measure_unrooted(graph);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        cv_node *node = &graph->nodes[f];
        /* Any function that is called may be the one that called the library. */
        bool may_call_back =
            graph->first_in[f] < graph->first_in[f + 1] || cv_is_main(graph->functions[f].name);
        double limit = node->total + margin - (may_call_back ? unrooted : 0);
        node->uncertain = node->total - least[i + 1] > margin ||
                          (node->total + margin < r.whole && reaches_over(&r, f, limit));
    }
    graph->uncalled = graph->metric->totals == CV_TOTALS_FROM_COUNTS ? unrooted : 0;
}

bool cv_graph_has_uncertain(const cv_graph *graph)
{
    for (uint32_t i = 0; i < graph->function_count; i++)
        if (graph->nodes[graph->order[i]].uncertain)
            return true;
    return false;
}
