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

/* A priority queue of distinct numbers: a bit for each, and one for each word of those. A binary
 * heap would be mispredicted at every step. */
typedef struct {
    uint64_t *bits, *words;
    uint32_t count, first_word; /* no earlier word has a bit set */
} bit_queue;

static bit_queue create_queue(uint32_t size)
{
    return (bit_queue){g_new0(uint64_t, size / 64 + 1), g_new0(uint64_t, size / 64 / 64 + 1), 0, 0};
}

static void push(bit_queue *queue, uint32_t value)
{
    uint32_t word = value / 64;
    queue->bits[word] |= UINT64_C(1) << value % 64;
    queue->words[word / 64] |= UINT64_C(1) << word % 64;
    queue->first_word = queue->count++ ? MIN(queue->first_word, word) : word;
}

static uint32_t pop_smallest(bit_queue *queue)
{
    uint32_t word = queue->first_word;
    while (!queue->bits[word]) {
        uint32_t group = word / 64;
        queue->words[group] &= ~(UINT64_C(1) << word % 64);
        while (!queue->words[group])
            group++;
        word = queue->first_word = group * 64 + (uint32_t)__builtin_ctzll(queue->words[group]);
    }
    uint32_t smallest = word * 64 + (uint32_t)__builtin_ctzll(queue->bits[word]);
    queue->bits[word] &= queue->bits[word] - 1;
    queue->count--;
    return smallest;
}

/* A call by which cost may get from a hidden function to a visible one. */
typedef struct {
    uint32_t callee; /* its position */
    double share;    /* of what reaches the caller */
} outlet;

typedef struct {
    double amount;
    cv_id reached_from;   /* the last source that reached it */
    uint32_t outlets_end; /* they start where the next position's end */
} flow_node;

/* Functions go by their positions in the graph's order, which is also that of their turns. */
struct cv_flow {
    const cv_graph *graph;
    const bool *hidden;
    double least;
    uint32_t *positions;
    flow_node *nodes;
    outlet *outlets;
    bit_queue waiting;
    GArray *arrivals;
    uint64_t steps; /* outlets looked at so far */
};

/* Cost that goes back round a hidden cycle comes out by the same ways in the end. */
static double onward_cost(const cv_flow *flow, const cv_edge *edge, bool in_cycle)
{
    bool may_go_back = in_cycle && flow->hidden[edge->callee];
    return carries_cost(edge, may_go_back ? flow->positions : NULL) ? edge->total : 0;
}

static bool is_followed(const cv_flow *flow, const cv_edge *edge, double cost)
{
    return cost > 0 || (flow->least == 0 && cv_edge_was_taken(edge));
}

static bool has_outlets(const cv_flow *flow, uint32_t at)
{
    return flow->nodes[at].outlets_end > flow->nodes[at + 1].outlets_end;
}

/* Those of later positions are known already. Returns the new end of the list. */
static uint32_t list_outlets(cv_flow *flow, uint32_t at, uint32_t start)
{
    const cv_graph *graph = flow->graph;
    cv_id f = graph->order[at];
    const cv_node *node = &graph->nodes[f];
    if (!flow->hidden[f] || (node->total == 0 && flow->least > 0))
        return start;
    bool in_cycle = node->cycle != CV_NONE;
    double outflow = node->self;
    uint32_t end = start;
    for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++) {
        const cv_edge *edge = &graph->edges[a];
        double cost = onward_cost(flow, edge, in_cycle);
        outflow += cost;
        uint32_t callee = flow->positions[edge->callee];
        if (is_followed(flow, edge, cost) && (!flow->hidden[edge->callee] || callee < at ||
                                              (callee > at && has_outlets(flow, callee))))
            flow->outlets[end++] = (outlet){callee, cost};
    }
    outflow = in_cycle ? outflow : MAX(outflow, node->total);
    for (uint32_t i = start; i < end && outflow > 0; i++)
        flow->outlets[i].share /= outflow;
    return end;
}

cv_flow *cv_flow_create(const cv_graph *graph, const bool *hidden, double least)
{
    cv_flow *flow = g_new(cv_flow, 1);
    *flow = (cv_flow){graph,
                      hidden,
                      least,
                      cv_graph_positions(graph),
                      g_new0(flow_node, graph->function_count + 1),
                      g_new0(outlet, graph->edge_count + 1),
                      create_queue(graph->function_count),
                      g_array_new(FALSE, FALSE, sizeof(cv_arrival)),
                      0};
    uint32_t end = 0;
    for (uint32_t at = graph->function_count; at-- > 0;)
        flow->nodes[at] = (flow_node){0, CV_NONE, end = list_outlets(flow, at, end)};
    return flow;
}

void cv_flow_destroy(cv_flow *flow)
{
    g_free(flow->positions);
    g_free(flow->nodes);
    g_free(flow->outlets);
    g_free(flow->waiting.bits);
    g_free(flow->waiting.words);
    g_array_unref(flow->arrivals);
    g_free(flow);
}

static inline void deliver(cv_flow *flow, cv_id source, uint32_t at, double amount)
{
    flow_node *to = &flow->nodes[at];
    if (to->reached_from != source) {
        to->reached_from = source;
        to->amount = 0;
        cv_id f = flow->graph->order[at];
        if (flow->hidden[f])
            push(&flow->waiting, at);
        else
            g_array_append_val(flow->arrivals, ((cv_arrival){f, 0}));
    }
    to->amount += amount;
}

/* Returns the amount that reaches no visible function. */
static double pass_on(cv_flow *flow, cv_id source, uint32_t at)
{
    double amount = flow->nodes[at].amount, left = amount;
    if (amount < flow->least)
        return amount;
    uint32_t start = flow->nodes[at + 1].outlets_end, end = flow->nodes[at].outlets_end;
    flow->steps += 1 + end - start;
    for (const outlet *way = flow->outlets + start; way < flow->outlets + end; way++) {
        deliver(flow, source, way->callee, amount * way->share);
        left -= amount * way->share;
    }
    return MAX(left, 0);
}

const GArray *cv_flow_from(cv_flow *flow, cv_id source, double *absorbed)
{
    const cv_graph *graph = flow->graph;
    g_array_set_size(flow->arrivals, 0);
    *absorbed = 0;
    for (cv_id a = graph->first_out[source]; a < graph->first_out[source + 1]; a++) {
        const cv_edge *edge = &graph->edges[a];
        if (!flow->hidden[edge->callee] || !is_followed(flow, edge, cv_edge_cost(edge)))
            continue;
        if (has_outlets(flow, flow->positions[edge->callee]))
            deliver(flow, source, flow->positions[edge->callee], cv_edge_cost(edge));
        else
            *absorbed += cv_edge_cost(edge);
    }
    while (flow->waiting.count)
        *absorbed += pass_on(flow, source, pop_smallest(&flow->waiting));
    for (unsigned i = 0; i < flow->arrivals->len; i++) {
        cv_arrival *arrival = &g_array_index(flow->arrivals, cv_arrival, i);
        arrival->cost = flow->nodes[flow->positions[arrival->function]].amount;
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
