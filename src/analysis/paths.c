/* Each self cost climbs to a root, and uses up the totals of the edges on its way. */
#include "analysis/paths.h"

#include "analysis/graph.h"

/* The part of an edge that leaves from one line. */
typedef struct {
    cv_path_step caller;
    double capacity;
    bool inlined;
} call_site;

typedef struct {
    const cv_graph *graph;
    const cv_source_costs *lines; /* or NULL */
    GArray *sites;                /* by callee */
    uint32_t *next, *end;         /* by node: its sites that are not used up */
    uint32_t *next_entry;         /* by cycle: a place in the graph's order */
    GArray *steps, *used;         /* the path at hand, and its sites */
    bool (*visit)(void *data, const cv_path *path);
    void *data;
} decomposition;

/* What is left of a cost by rounding alone. */
static bool is_dust(const cv_graph *graph, double cost)
{
    return !(cost > 1e-14 * graph->total);
}

static bool is_inside_cycle(const cv_graph *graph, cv_id caller, cv_id callee)
{
    cv_id cycle = graph->nodes[callee].cycle;
    return caller == callee || (cycle != CV_NONE && graph->nodes[caller].cycle == cycle);
}

/* For each edge, a list of the calls in `lines` that make it up, linked through `next`. */
static cv_id *list_calls(const decomposition *d, cv_id *next)
{
    cv_id *first = cv_ids_create(d->graph->edge_count);
    g_auto(cv_edge_set) edges = d->lines ? cv_edge_set_copy_of(d->graph) : (cv_edge_set){0};
    for (cv_id c = d->lines ? d->lines->call_count : 0; c-- > 0;) {
        const cv_line_call *call = &d->lines->calls[c];
        cv_id edge = cv_edge_set_find(&edges, d->lines->lines[call->line].function, call->callee);
        if (edge != CV_NONE) {
            next[c] = first[edge];
            first[edge] = c;
        }
    }
    return first;
}

static void add_edge(decomposition *d, const cv_edge *edge, double left, cv_id c, const cv_id *next)
{
    call_site site = {{.function = edge->caller}, .inlined = edge->inlined};
    for (; d->lines && c != CV_NONE; c = next[c]) {
        const cv_source_line *line = &d->lines->lines[d->lines->calls[c].line];
        site.caller = (cv_path_step){line->file, line->line, edge->caller, false};
        site.capacity = fmin(left, fmax(d->lines->calls[c].total, 0));
        left -= site.capacity;
        g_array_append_val(d->sites, site);
    }
    site.capacity = left;
    g_array_append_val(d->sites, site);
}

/* Calls from outside a cycle come first, so that the totals above it hold. Inside, only calls that
 * run forwards are followed, and the heaviest takes whatever the others cannot. */
static void add_sites(decomposition *d)
{
    const cv_graph *graph = d->graph;
    g_autofree cv_id *next = cv_ids_create(d->lines ? d->lines->call_count : 0);
    g_autofree cv_id *first = list_calls(d, next);
    g_autofree uint32_t *positions = cv_graph_positions(graph);
    for (uint32_t place = 0; place < graph->function_count; place++) {
        cv_id f = graph->order[place], heaviest = CV_NONE;
        d->next[f] = d->sites->len;
        for (int inside = 0; inside < 2; inside++)
            for (uint32_t i = graph->first_in[f]; i < graph->first_in[f + 1]; i++) {
                cv_id a = graph->in_edges[i];
                const cv_edge *edge = &graph->edges[a];
                if (positions[edge->caller] >= place ||
                    is_inside_cycle(graph, edge->caller, f) != inside)
                    continue;
                add_edge(d, edge, cv_edge_cost(edge), first[a], next);
                if (inside && (heaviest == CV_NONE ||
                               cv_edge_cost(edge) > cv_edge_cost(&graph->edges[heaviest])))
                    heaviest = a;
            }
        if (heaviest != CV_NONE)
            add_edge(d, &graph->edges[heaviest], INFINITY, first[heaviest], next);
        d->end[f] = d->sites->len;
        if (graph->nodes[f].cycle != CV_NONE)
            d->next_entry[graph->nodes[f].cycle] = MIN(d->next_entry[graph->nodes[f].cycle], place);
    }
}

static call_site *find_open_site(decomposition *d, cv_id callee)
{
    for (; d->next[callee] < d->end[callee]; d->next[callee]++) {
        call_site *site = &g_array_index(d->sites, call_site, d->next[callee]);
        if (!is_dust(d->graph, site->capacity))
            return site;
    }
    return NULL;
}

/* A member into which calls from outside still have cost to bring; or CV_NONE. */
static cv_id find_open_entry(decomposition *d, cv_id cycle)
{
    const cv_graph *graph = d->graph;
    for (; cycle != CV_NONE && d->next_entry[cycle] < graph->function_count;
         d->next_entry[cycle]++) {
        cv_id member = graph->order[d->next_entry[cycle]];
        if (graph->nodes[member].cycle != cycle)
            break;
        const call_site *site = find_open_site(d, member);
        if (site && !is_inside_cycle(graph, site->caller.function, member))
            return member;
    }
    return CV_NONE;
}

/* Fills `steps`, and returns how much of `cost` that path takes. */
static double climb(decomposition *d, cv_path_step step, double cost)
{
    g_array_set_size(d->steps, 0);
    g_array_set_size(d->used, 0);
    while (step.function != CV_NONE) {
        call_site *site = find_open_site(d, step.function);
        step.inlined = site && site->inlined;
        g_array_append_val(d->steps, step);
        if (site) {
            g_array_append_val(d->used, site);
            cost = MIN(cost, site->capacity);
            step = site->caller;
        } else {
            cv_id cycle = d->graph->nodes[step.function].cycle;
            step = (cv_path_step){.function = find_open_entry(d, cycle)};
        }
    }
    for (guint i = 0; i < d->used->len; i++)
        g_array_index(d->used, call_site *, i)->capacity -= cost;
    return cost;
}

static bool route(decomposition *d, cv_path_step leaf, double cost)
{
    const cv_node *node = &d->graph->nodes[leaf.function];
    while (!is_dust(d->graph, cost)) {
        double taken = climb(d, leaf, cost);
        cv_path path = {&g_array_index(d->steps, cv_path_step, 0), d->steps->len, taken,
                        node->samples * taken / node->self};
        if (!d->visit(d->data, &path))
            return false;
        cost -= taken;
    }
    return true;
}

static void route_all(decomposition *d)
{
    const cv_graph *graph = d->graph;
    uint32_t l = 0;
    for (cv_id f = 0; f < graph->node_count; f++) {
        double left = graph->nodes[f].present ? graph->nodes[f].self : 0;
        for (; d->lines && l < d->lines->line_count && d->lines->lines[l].function == f; l++) {
            const cv_source_line *line = &d->lines->lines[l];
            double cost = MIN(line->self, left);
            if (!route(d, (cv_path_step){line->file, line->line, f, false}, cost))
                return;
            left -= cost;
        }
        if (!route(d, (cv_path_step){.function = f}, left))
            return;
    }
}

void cv_graph_decompose(const cv_graph *graph, bool (*visit)(void *data, const cv_path *path),
                        void *data)
{
    g_autoptr(cv_source_costs) lines = cv_graph_lines(graph);
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(call_site));
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(cv_path_step));
    g_autoptr(GArray) used = g_array_new(false, false, sizeof(call_site *));
    g_autofree uint32_t *next = g_new0(uint32_t, graph->node_count + 1);
    g_autofree uint32_t *end = g_new0(uint32_t, graph->node_count + 1);
    g_autofree uint32_t *next_entry = cv_ids_create(graph->cycle_count);
    decomposition d = {graph, lines, sites, next, end, next_entry, steps, used, visit, data};
    add_sites(&d);
    route_all(&d);
}
