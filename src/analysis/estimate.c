/* Totals estimated from call counts.
 *
 * A stack is guessed by walking up from where the cost arose, choosing each caller by its share of
 * the calls. Left alone, such a walk circles until it has met most of a cycle, whereas real stacks
 * are short; so each step inside one is damped. A total is the cost of the walks that meet the
 * function at least once. */
#include "analysis/graph.h"

/* PageRank's customary factor, for the same kind of walk. */
#define DAMPING 0.85
#define SETTLED 1e-10
enum { MOST_SWEEPS = 200, LARGEST_INVERTED = 200, FEW_SWEEPS = 12 };

/* A step from a member of a cycle up to one that calls it. */
typedef struct {
    cv_id edge;
    uint32_t caller; /* its place among the members */
    double chance;
    double returns; /* how often a walk that has taken it goes on to take it again */
} step;

typedef struct {
    uint32_t first_step;
    double calls;   /* the weight of all that call it */
    double leaving; /* the chance that its caller is outside the cycle */
    double cost;    /* its own, and that of its calls out of the cycle */
    double visits;  /* by all walks, weighted by their cost */
    double repeats; /* the visits of a walk that starts here */
} member;

typedef struct {
    cv_graph *graph;
    const double *weights; /* by edge */
    uint32_t *places;      /* by function: its place in its cycle */
    const cv_id *functions;
    member *members; /* one more ends the last one's steps */
    step *steps;
    uint32_t size;
} walk;

#define EACH_STEP(s, w, m)                                                                         \
    for (step *s = (w)->steps + (w)->members[m].first_step;                                        \
         s < (w)->steps + (w)->members[(m) + 1].first_step; s++)

double cv_unattributed_calls(const cv_graph *graph, cv_id f)
{
    uint64_t calls = graph->nodes[f].calls;
    if (calls == CV_UNKNOWN)
        return graph->nodes[f].outermost;
    for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++) {
        uint64_t count = graph->edges[graph->in_edges[i]].count;
        calls -= count == CV_UNKNOWN ? 0 : MIN(count, calls);
    }
    return (double)calls;
}

/* Calls that no edge accounts for take their share of the cost away with them. */
static double calls_from_outside(const walk *w, cv_id f)
{
    const cv_graph *graph = w->graph;
    double weight = cv_unattributed_calls(graph, f);
    for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++)
        if (!cv_edge_is_recursive(graph, &graph->edges[graph->in_edges[i]]))
            weight += w->weights[graph->in_edges[i]];
    return weight;
}

static void charge_outside_callers(const walk *w, cv_id f, double cost)
{
    cv_graph *graph = w->graph;
    if (cost == 0)
        return;
    double weight = calls_from_outside(w, f);
    for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++) {
        cv_edge *edge = &graph->edges[graph->in_edges[i]];
        if (!cv_edge_is_recursive(graph, edge))
            edge->total = weight > 0 ? cost * (w->weights[graph->in_edges[i]] / weight) : 0;
    }
}

static void list_steps(walk *w)
{
    const cv_graph *graph = w->graph;
    double entering = 0;
    for (uint32_t m = 0; m < w->size; m++) {
        w->places[w->functions[m]] = m;
        w->members[m] = (member){.leaving = calls_from_outside(w, w->functions[m]),
                                 .cost = cv_own_and_called(graph, w->functions[m], false)};
        entering += w->members[m].leaving;
    }
    /* The first member is the likeliest way in, and main is called whether that was seen or not. */
    if (entering == 0 ||
        (w->members[0].leaving == 0 && cv_is_main(graph->functions[w->functions[0]].name)))
        w->members[0].leaving = 1;
    uint32_t count = 0;
    for (uint32_t m = 0; m < w->size; m++) {
        cv_id f = w->functions[m];
        member *own = &w->members[m];
        own->calls = own->leaving;
        for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++) {
            cv_id a = graph->in_edges[i];
            if (graph->edges[a].caller == f || !cv_edge_is_recursive(graph, &graph->edges[a]) ||
                w->weights[a] == 0)
                continue;
            w->steps[count++] = (step){a, w->places[graph->edges[a].caller], w->weights[a], 0};
            own->calls += w->weights[a];
        }
        w->members[m + 1].first_step = count;
        own->leaving = own->calls > 0 ? own->leaving / own->calls : 1;
        EACH_STEP (s, w, m)
            s->chance *= DAMPING / own->calls;
    }
}

/* Multiplies each step's chance by its caller's factor, and divides it by its own member's. */
static void rescale(walk *w, const double *logarithms)
{
    for (uint32_t m = 0; m < w->size; m++) {
        w->members[m].leaving *= exp(MIN(-logarithms[m], 300));
        EACH_STEP (s, w, m)
            s->chance *= exp(MIN(logarithms[s->caller] - logarithms[m], 300));
    }
}

static unsigned most_sweeps(const walk *w)
{
    return w->size > LARGEST_INVERTED ? FEW_SWEEPS : MOST_SWEEPS;
}

/* Every real stack leaves the cycle in the end, so only such walks are kept: each step is weighted
 * by its caller's chance to get out. In a long cycle that underflows, so the likeliest way out is
 * divided out first. Members are in order of their distance from a way out. */
static void keep_walks_that_leave(walk *w)
{
    g_autofree double *out = g_new0(double, w->size);
    for (uint32_t m = 0; m < w->size; m++) {
        out[m] = log(w->members[m].leaving);
        EACH_STEP (s, w, m)
            if (s->caller < m)
                out[m] = MAX(out[m], log(s->chance) + out[s->caller]);
        out[m] = isfinite(out[m]) ? out[m] : 0;
    }
    rescale(w, out);
    memset(out, 0, w->size * sizeof *out);
    double change = 1;
    for (unsigned sweep = 0; change > SETTLED && sweep < most_sweeps(w); sweep++) {
        change = 0;
        for (uint32_t m = 0; m < w->size; m++) {
            double sum = w->members[m].leaving;
            EACH_STEP (s, w, m)
                sum += s->chance * out[s->caller];
            change = MAX(change, 1 - out[m] / sum);
            out[m] = MIN(sum, 1e100);
        }
    }
    for (uint32_t m = 0; m < w->size; m++) {
        double sum = w->members[m].leaving;
        EACH_STEP (s, w, m)
            sum += s->chance *= out[s->caller];
        w->members[m].leaving = sum > 0 ? w->members[m].leaving / sum : 1;
        EACH_STEP (s, w, m)
            s->chance = sum > 0 ? s->chance / sum : 0;
    }
}

/* The inverse of (I - steps) says how often a walk from one member visits another. */
static void count_visits_exactly(walk *w)
{
    size_t n = w->size;
    g_autofree double *visits = g_new0(double, n *n);
    for (uint32_t m = 0; m < n; m++) {
        visits[m * n + m] = 1;
        EACH_STEP (s, w, m)
            visits[m * n + s->caller] -= s->chance;
    }
    /* Gauss-Jordan in place. The diagonal dominates, so no rows need swapping. */
    for (size_t k = 0; k < n; k++) {
        double *pivot_row = visits + k * n, pivot = MAX(pivot_row[k], 1e-12);
        pivot_row[k] = 1;
        for (size_t j = 0; j < n; j++)
            pivot_row[j] /= pivot;
        for (size_t i = 0; i < n; i++) {
            double *row = visits + i * n, factor = row[k];
            if (i == k || factor == 0)
                continue;
            row[k] = 0;
            for (size_t j = 0; j < n; j++)
                row[j] -= factor * pivot_row[j];
        }
    }
    for (uint32_t m = 0; m < n; m++) {
        w->members[m].repeats = visits[m * n + m];
        for (size_t j = 0; j < n; j++)
            w->members[j].visits += w->members[m].cost * visits[m * n + j];
        EACH_STEP (s, w, m)
            s->returns = s->chance * visits[s->caller * n + m];
    }
}

/* In a large cycle a walk seldom meets one member twice, so the cost is simply passed on. */
static void count_visits_roughly(walk *w)
{
    g_autofree double *waiting = g_new(double, w->size);
    for (uint32_t m = 0; m < w->size; m++) {
        waiting[m] = w->members[m].cost;
        w->members[m].repeats = 1;
    }
    for (unsigned sweep = 0; sweep < FEW_SWEEPS; sweep++)
        for (uint32_t m = w->size; m-- > 0;) {
            double cost = waiting[m];
            waiting[m] = 0;
            w->members[m].visits += cost;
            EACH_STEP (s, w, m)
                waiting[s->caller] += cost * s->chance;
        }
}

static void estimate_cycle(walk *w)
{
    cv_graph *graph = w->graph;
    list_steps(w);
    keep_walks_that_leave(w);
    (w->size > LARGEST_INVERTED ? count_visits_roughly : count_visits_exactly)(w);
    double cost = 0, left = 0;
    for (const member *own = w->members; own < w->members + w->size; own++) {
        cost += own->cost;
        left += own->visits * own->leaving;
    }
    graph->cycles[graph->nodes[w->functions[0]].cycle].total = cost;
    for (uint32_t m = 0; m < w->size; m++) {
        const member *own = &w->members[m];
        double leaving = left > 0 ? cost * (own->visits * own->leaving / left) : 0;
        double total = own->visits / own->repeats;
        total = total > cost * (1 - 1e-9) ? cost : fmax(total, fmax(own->cost, leaving));
        graph->nodes[w->functions[m]].total = total;
        charge_outside_callers(w, w->functions[m], leaving);
        EACH_STEP (s, w, m)
            graph->edges[s->edge].total = fmin(total, own->visits * s->chance / (1 + s->returns));
    }
}

void cv_graph_estimate_totals(cv_graph *graph)
{
    g_autofree double *weights = g_new(double, graph->edge_count + 1);
    for (cv_id a = 0; a < graph->edge_count; a++) {
        cv_edge *edge = &graph->edges[a];
        if (edge->count != CV_UNKNOWN)
            weights[a] = (double)edge->count;
        else
            weights[a] = edge->total > 0 ? edge->total : 1;
        edge->total = edge->caller == edge->callee ? NAN : 0;
    }
    bool has_cycles = graph->cycle_count > 0;
    g_autofree uint32_t *places = g_new(uint32_t, has_cycles ? graph->node_count : 0);
    g_autofree member *members = g_new0(member, has_cycles ? graph->function_count + 1 : 0);
    g_autofree step *steps = g_new(step, has_cycles ? graph->edge_count : 0);
    walk w = {graph, weights, places, NULL, members, steps, 0};
    for (uint32_t end = graph->function_count; end > 0; end -= w.size) {
        cv_id last = graph->order[end - 1], cycle = graph->nodes[last].cycle;
        w.size = cycle == CV_NONE ? 1 : graph->cycles[cycle].size;
        w.functions = graph->order + end - w.size;
        for (uint32_t m = 0; m < w.size; m++)
            graph->nodes[w.functions[m]].estimated = true;
        if (has_cycles && cycle != CV_NONE) {
            estimate_cycle(&w);
        } else {
            graph->nodes[last].total = cv_own_and_called(graph, last, false);
            charge_outside_callers(&w, last, graph->nodes[last].total);
        }
    }
    graph->estimated = true;
    cv_graph_mark_uncertain(graph);
}
