#include "output/json/listed.h"

#include <stdlib.h>

static int compare_nodes(const void *left, const void *right, void *graph)
{
    cv_id a = *(const cv_id *)left, b = *(const cv_id *)right;
    int order = cv_function_compare(cv_graph_function(graph, a), cv_graph_function(graph, b));
    return order ? order : (a > b) - (a < b);
}

cv_listing cv_listing_of(const cv_graph *graph)
{
    cv_id *order = cv_ids_create(graph->node_count);
    uint32_t count = 0;
    for (cv_id f = 0; f < graph->node_count; f++)
        if (graph->nodes[f].present)
            order[count++] = f;
    qsort_r(order, count, sizeof *order, compare_nodes, (void *)graph);
    return (cv_listing){graph, order, cv_places_in(order, count, graph->node_count)};
}

void cv_listing_finish(cv_listing *listing)
{
    g_free(listing->order);
    g_free(listing->ids);
}

typedef struct {
    const cv_graph *graph;
    const cv_profile *from;
    cv_profile *to;
    cv_id *ids; /* by node */
    cv_step steps[CV_MOST_STEPS];
} joining;

static cv_id add_node(cv_profile *to, const cv_graph *graph, cv_id node)
{
    cv_function_text text = cv_function_text_of(cv_graph_function(graph, node));
    text.distinct = true;
    return cv_profile_add_function(to, &text);
}

static cv_profile *create_with_listed(const cv_listing *listing)
{
    cv_profile *profile = cv_profile_create();
    for (uint32_t i = 0; i < listing->graph->function_count; i++)
        add_node(profile, listing->graph, listing->order[i]);
    return profile;
}

/* Functions that only other metrics saw follow the listed ones, by name. */
static void add_unlisted(joining *j)
{
    g_autofree cv_id *order = cv_ids_create(j->graph->node_count);
    uint32_t count = 0;
    for (cv_id n = 0; n < j->from->frame_count; n++)
        for (size_t i = cv_graph_frame_steps(j->graph, j->from->frames[n].location, j->steps);
             i-- > 0;)
            if (j->ids[j->steps[i].function] == CV_NONE)
                j->ids[order[count++] = j->steps[i].function] = 0;
    qsort_r(order, count, sizeof *order, compare_nodes, (void *)j->graph);
    for (uint32_t i = 0; i < count; i++)
        j->ids[order[i]] = add_node(j->to, j->graph, order[i]);
}

static cv_id id_of(joining *j, cv_id node)
{
    if (j->ids[node] == CV_NONE)
        j->ids[node] = add_node(j->to, j->graph, node);
    return j->ids[node];
}

/* Adds, for every metric, an item of the column that stands `from` bytes into it to that `to`. */
static void add_costs(joining *j, size_t to, cv_id sum, size_t from, cv_id item)
{
    for (cv_id m = 0; m < j->from->metric_count; m++)
        cv_profile_add_cost(j->to, G_STRUCT_MEMBER_P(j->to->metrics[m], to), sum,
                            cv_column_get(G_STRUCT_MEMBER_P(j->from->metrics[m], from), item));
}

#define COLUMN(name) offsetof(cv_metric, name)

/* Adds an item's cost to the edges that lead down to its location, and returns where they end. */
static cv_id descend(joining *j, cv_id thread, cv_id location, size_t column, cv_id item)
{
    size_t count = cv_graph_flat_steps(j->graph, location, j->steps);
    cv_id at = id_of(j, j->steps[0].function);
    for (size_t i = 1; i < count; i++) {
        cv_id next = id_of(j, j->steps[i].function);
        if (next != at)
            add_costs(j, COLUMN(edge_total),
                      cv_profile_add_edge(j->to, thread, at, next, CV_UNKNOWN), column, item);
        at = next;
    }
    return at;
}

static void join_flat_and_edges(joining *j)
{
    for (cv_id i = 0; i < j->from->flat_count; i++) {
        const cv_flat_entry *entry = &j->from->flat[i];
        cv_id at = descend(j, entry->thread, entry->location, COLUMN(flat_self), i);
        cv_id sum = cv_profile_add_flat(j->to, entry->thread, at, entry->calls);
        add_costs(j, COLUMN(flat_self), sum, COLUMN(flat_self), i);
        add_costs(j, COLUMN(flat_samples), sum, COLUMN(flat_samples), i);
        add_costs(j, COLUMN(flat_total), sum, COLUMN(flat_total), i);
    }
    for (cv_id e = 0; e < j->from->edge_count; e++) {
        const cv_profile_edge *edge = &j->from->edges[e];
        cv_id caller = descend(j, edge->thread, edge->caller, COLUMN(edge_total), e);
        cv_graph_flat_steps(j->graph, edge->callee, j->steps);
        cv_id sum = cv_profile_add_edge(j->to, edge->thread, caller, id_of(j, j->steps[0].function),
                                        edge->count);
        add_costs(j, COLUMN(edge_total), sum, COLUMN(edge_total), e);
    }
}

static void join_frames(joining *j)
{
    g_autofree cv_id *moved = cv_ids_create(j->from->frame_count);
    for (cv_id n = 0; n < j->from->frame_count; n++) {
        const cv_profile_frame *frame = &j->from->frames[n];
        size_t count = cv_graph_frame_steps(j->graph, frame->location, j->steps);
        moved[n] = moved[MIN(frame->parent, j->from->frame_count)];
        for (size_t i = 0; i < count; i++)
            moved[n] =
                cv_profile_add_frame(j->to, frame->thread, moved[n], id_of(j, j->steps[i].function),
                                     i ? CV_UNKNOWN : frame->calls);
        add_costs(j, COLUMN(frame_self), moved[n], COLUMN(frame_self), n);
        add_costs(j, COLUMN(frame_samples), moved[n], COLUMN(frame_samples), n);
    }
}

cv_profile *cv_listed_facts(const cv_listing *listing)
{
    const cv_graph *graph = listing->graph;
    const cv_profile *from = graph->profile;
    g_autoptr(cv_profile) to = create_with_listed(listing);
    g_autofree cv_id *ids = g_memdup2(listing->ids, graph->node_count * sizeof(cv_id));
    for (cv_id t = 0; t < from->thread_count; t++)
        cv_profile_add_thread(to, cv_text_of(from->threads[t].name), from->threads[t].id);
    for (cv_id m = 0; m < from->metric_count; m++)
        cv_profile_add_metric_like(to, from->metrics[m]);
    joining j = {.graph = graph, .from = from, .to = to, .ids = ids};
    add_unlisted(&j);
    join_flat_and_edges(&j);
    join_frames(&j);
    return cv_profile_copy_sorted_facts(to);
}

cv_profile *cv_listed_stacks(const cv_listing *listing)
{
    const cv_graph *graph = listing->graph;
    g_autoptr(cv_profile) to = create_with_listed(listing);
    cv_metric *metric = cv_profile_add_metric_like(to, graph->metric);
    metric->omitted = graph->omitted;
    cv_call_tree tree = graph->tree_by_line;
    g_autofree cv_id *locations = cv_ids_create(tree.count), *callers = cv_ids_create(tree.count);
    g_autofree bool *is_needed = g_new0(bool, tree.count + 1),
                    *is_host = g_new0(bool, tree.count + 1);
    for (cv_id b = 0; b < tree.count; b++)
        (tree.frames[b].inlined ? is_host : is_needed)[MIN(tree.frames[b].parent, tree.count)] =
            true;
    g_autofree cv_id *moved = cv_ids_create(tree.count);
    for (cv_id b = 0; b < tree.count; b++) {
        const cv_frame *frame = &tree.frames[b];
        const cv_location *given = &graph->profile->locations[frame->location];
        cv_id parent = MIN(frame->parent, tree.count);
        locations[b] = cv_profile_add_location(
            to, listing->ids[frame->function], cv_profile_intern(to, cv_text_of(given->file)),
            given->line, frame->inlined ? locations[parent] : CV_NONE);
        callers[b] = frame->inlined ? callers[parent] : moved[parent];
        if (is_host[b] && !is_needed[b] && frame->self == 0 && frame->samples == 0)
            continue;
        moved[b] = cv_profile_add_frame(to, CV_NONE, callers[b], locations[b], CV_UNKNOWN);
        cv_profile_add_cost(to, &metric->frame_self, moved[b], frame->self);
        cv_profile_add_cost(to, &metric->frame_samples, moved[b], frame->samples);
    }
    /* Stacks with lines are sampled, so any counts stand beside them. */
    for (const cv_edge *edge = graph->edges; edge < graph->edges + graph->edge_count; edge++)
        if (edge->count != CV_UNKNOWN)
            cv_profile_add_edge(to, CV_NONE, to->functions[listing->ids[edge->caller]].location,
                                to->functions[listing->ids[edge->callee]].location, edge->count);
    return cv_profile_copy_sorted(to, NULL);
}
