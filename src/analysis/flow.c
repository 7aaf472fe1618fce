#include "analysis/flow.h"

#include <float.h>

/* Beyond what the graph's own size calls for. */
enum { MOST_STEPS = 5000000, MOST_NEW_EDGES = 500000 };

uint32_t *cv_graph_positions(const cv_graph *graph)
{
    uint32_t *positions = g_new0(uint32_t, graph->node_count + 1);
    for (uint32_t i = 0; i < graph->function_count; i++)
        positions[graph->order[i]] = i;
    return positions;
}

static bool carries_cost(const cv_edge *edge, const uint32_t *positions)
{
    return edge->caller != edge->callee && !isnan(edge->total) &&
           (!positions || positions[edge->caller] < positions[edge->callee]);
}

static double count_of(const cv_edge *edge)
{
    return edge->count == CV_UNKNOWN ? 1 : (double)edge->count;
}

double *cv_flow_caller_shares(const cv_graph *graph, const uint32_t *positions)
{
    double *shares = g_new0(double, graph->edge_count + 1);
    for (cv_id f = 0; f < graph->node_count; f++) {
        double cost = 0, count = 0;
        for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++) {
            const cv_edge *edge = &graph->edges[graph->in_edges[i]];
            cost += carries_cost(edge, positions) ? edge->total : 0;
            count += carries_cost(edge, positions) ? count_of(edge) : 0;
        }
        /* Cost that no caller is charged for stays unshared; in a cycle, though, a member's total
         * and its callers' charges are separate estimates. */
        if (cost > 0 && graph->nodes[f].cycle == CV_NONE)
            cost = MAX(cost, graph->nodes[f].total * (1 - 1e-12));
        for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++) {
            const cv_edge *edge = &graph->edges[graph->in_edges[i]];
            if (carries_cost(edge, positions) && (cost > 0 || count > 0))
                shares[graph->in_edges[i]] = cost > 0 ? edge->total / cost : count_of(edge) / count;
        }
    }
    return shares;
}

/* A priority queue of distinct numbers. The last level has a bit for each; every other has one for
 * each word of the next. A binary heap would be mispredicted at every step. */
enum { LEVELS = 5 };

typedef struct {
    uint64_t *levels[LEVELS];
} bit_queue;

static bit_queue create_queue(uint32_t size)
{
    bit_queue queue;
    for (int level = LEVELS; level-- > 0; size /= 64)
        queue.levels[level] = g_new0(uint64_t, size / 64 + 1);
    return queue;
}

static void push(bit_queue *queue, uint32_t value)
{
    for (int level = LEVELS; level-- > 0; value /= 64)
        queue->levels[level][value / 64] |= UINT64_C(1) << value % 64;
}

static uint32_t pop_smallest(bit_queue *queue)
{
    uint32_t smallest = 0;
    for (int level = 0; level < LEVELS; level++)
        smallest = smallest * 64 + (uint32_t)__builtin_ctzll(queue->levels[level][smallest]);
    uint64_t is_empty = true;
    for (uint32_t level = LEVELS, value = smallest; level-- > 0; value /= 64)
        is_empty = (queue->levels[level][value / 64] ^= is_empty << value % 64) == 0;
    return smallest;
}

struct cv_flow {
    const cv_graph *graph;
    const bool *hidden;
    double least;
    uint32_t *positions;
    double *amounts;
    cv_id *reached_from; /* by function: the last source that reached it */
    bit_queue waiting;   /* hidden functions' positions, so that callers go first */
    GArray *arrivals;
    uint64_t steps;  /* edges looked at so far */
    bool *leads_out; /* by function: a visible one may lie below it */
};

static bool *find_ways_out(const cv_graph *graph, const bool *hidden)
{
    bool *leads_out = g_new0(bool, graph->node_count + 1);
    for (uint32_t i = graph->function_count; i-- > 0;) {
        cv_id f = graph->order[i];
        leads_out[f] = !hidden[f] || graph->nodes[f].cycle != CV_NONE;
        for (cv_id a = graph->first_out[f]; !leads_out[f] && a < graph->first_out[f + 1]; a++)
            leads_out[f] = leads_out[graph->edges[a].callee] || !hidden[graph->edges[a].callee];
    }
    return leads_out;
}

cv_flow *cv_flow_create(const cv_graph *graph, const bool *hidden, double least)
{
    cv_flow *flow = g_new(cv_flow, 1);
    *flow = (cv_flow){graph,
                      hidden,
                      least,
                      cv_graph_positions(graph),
                      g_new(double, graph->node_count + 1),
                      g_new(cv_id, graph->node_count + 1),
                      create_queue(graph->function_count),
                      g_array_new(FALSE, FALSE, sizeof(cv_arrival)),
                      0,
                      find_ways_out(graph, hidden)};
    memset(flow->reached_from, 0xFF, graph->node_count * sizeof(cv_id));
    return flow;
}

void cv_flow_destroy(cv_flow *flow)
{
    g_free(flow->positions);
    g_free(flow->amounts);
    g_free(flow->leads_out);
    g_free(flow->reached_from);
    for (int level = 0; level < LEVELS; level++)
        g_free(flow->waiting.levels[level]);
    g_array_unref(flow->arrivals);
    g_free(flow);
}

static void deliver(cv_flow *flow, cv_id source, cv_id f, double amount)
{
    if (flow->reached_from[f] != source) {
        flow->reached_from[f] = source;
        flow->amounts[f] = 0;
        /* Functions' turns come in no order that the cache could foresee. */
        __builtin_prefetch(&flow->graph->edges[flow->graph->first_out[f]]);
        __builtin_prefetch(&flow->graph->nodes[f]);
        if (flow->hidden[f])
            push(&flow->waiting, flow->positions[f]);
        else
            g_array_append_val(flow->arrivals, ((cv_arrival){f, 0}));
    }
    flow->amounts[f] += amount;
}

/* Cost that goes back round a hidden cycle comes out by the same ways in the end. */
static double onward_cost(const cv_flow *flow, const cv_edge *edge, bool in_cycle)
{
    bool may_go_back = in_cycle && flow->hidden[edge->callee];
    return carries_cost(edge, may_go_back ? flow->positions : NULL) ? edge->total : 0;
}

static bool is_followed(const cv_flow *flow, const cv_edge *edge, double amount)
{
    return amount > 0 || (flow->least == 0 && cv_edge_was_taken(edge));
}

/* Returns the amount that stays in `f`. */
static double pass_on(cv_flow *flow, cv_id source, cv_id f)
{
    const cv_graph *graph = flow->graph;
    double amount = flow->amounts[f], outflow = graph->nodes[f].self;
    if (amount < flow->least || !flow->leads_out[f])
        return amount;
    bool in_cycle = graph->nodes[f].cycle != CV_NONE;
    flow->steps += 1 + graph->first_out[f + 1] - graph->first_out[f];
    for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++)
        outflow += onward_cost(flow, &graph->edges[a], in_cycle);
    if (!in_cycle)
        outflow = MAX(outflow, graph->nodes[f].total);
    double rate = outflow > 0 ? amount / outflow : 0;
    for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++) {
        const cv_edge *edge = &graph->edges[a];
        double part = rate * onward_cost(flow, edge, in_cycle);
        if (is_followed(flow, edge, part))
            deliver(flow, source, edge->callee, part);
        amount -= part;
    }
    return MAX(amount, 0);
}

const GArray *cv_flow_from(cv_flow *flow, cv_id source, double *absorbed)
{
    const cv_graph *graph = flow->graph;
    g_array_set_size(flow->arrivals, 0);
    for (cv_id a = graph->first_out[source]; a < graph->first_out[source + 1]; a++) {
        const cv_edge *edge = &graph->edges[a];
        if (flow->hidden[edge->callee] && is_followed(flow, edge, cv_edge_cost(edge)))
            deliver(flow, source, edge->callee, cv_edge_cost(edge));
    }
    *absorbed = 0;
    while (flow->waiting.levels[0][0])
        *absorbed += pass_on(flow, source, graph->order[pop_smallest(&flow->waiting)]);
    for (unsigned i = 0; i < flow->arrivals->len; i++) {
        cv_arrival *arrival = &g_array_index(flow->arrivals, cv_arrival, i);
        arrival->cost = flow->amounts[arrival->function];
    }
    return flow->arrivals;
}

/* Returns false if it would take too long, or too much room. */
static bool try_connecting(const cv_graph *graph, const bool *hidden, const double *parts,
                           double least, GArray *added)
{
    uint64_t most_steps = MOST_STEPS + 8 * (uint64_t)graph->edge_count;
    g_autoptr(cv_flow) flow = cv_flow_create(graph, hidden, least);
    g_array_set_size(added, 0);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        double absorbed = 0;
        const GArray *arrivals = parts[f] > 0 ? cv_flow_from(flow, f, &absorbed) : NULL;
        for (unsigned k = 0; arrivals && k < arrivals->len; k++) {
            cv_arrival arrival = g_array_index(arrivals, cv_arrival, k);
            cv_edge edge = {f, arrival.function, CV_UNKNOWN, parts[f] * arrival.cost,
                            .indirect = !graph->nodes[f].library};
            if (edge.total >= least)
                g_array_append_val(added, edge);
        }
        if (flow->steps > most_steps || added->len > MOST_NEW_EDGES + graph->edge_count)
            return false;
    }
    return true;
}

void cv_graph_connect_across(cv_graph *graph, const bool *hidden, const double *parts,
                             cv_edge_set *set)
{
    g_autoptr(GArray) added = g_array_new(false, false, sizeof(cv_edge));
    double share = 0;
    while (!try_connecting(graph, hidden, parts, share * MAX(graph->total, DBL_MIN), added))
        share = share > 0 ? share * 100 : 1e-7;
    for (unsigned i = 0; i < added->len; i++) {
        const cv_edge *edge = &g_array_index(added, cv_edge, i);
        cv_id a = cv_edge_set_join(set, edge);
        if (edge->caller == edge->callee)
            set->edges[a].total = NAN;
    }
    g_autofree char *message = g_strdup_printf(
        "too many calls pass through hidden or folded functions, so those under one part in %.0f "
        "of the whole are left out; functions' costs are not affected",
        share > 0 ? 1 / share : 0);
    if (share > 0)
        cv_warnings_add(graph->warnings, "calls-left-out", message, false);
}
