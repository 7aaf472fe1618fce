#include "output/json/listed.h"

#include "analysis/graph.h"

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

/* Where calls to a listed function arrive. */
static cv_id start_of(cv_profile *to, cv_id id)
{
    const cv_function *function = &to->functions[id];
    return cv_profile_add_location(
        to, id, function->file, function->flags & CV_FUNCTION_LINE ? function->line : 0, CV_NONE);
}

/* The counts stand beside the stacks, at the lines that made the calls as far as those are known.
 */
static void add_counts(cv_profile *to, const cv_listing *listing)
{
    const cv_graph *graph = listing->graph;
    const cv_id *ids = listing->ids;
    g_auto(cv_edge_set) rest = cv_edge_set_copy_of(graph);
    for (uint32_t i = 0; !graph->grain.lines && i < graph->site_count; i++) {
        const cv_site *site = &graph->sites[i];
        cv_id a = cv_edge_set_find(&rest, site->function, site->callee);
        if (a == CV_NONE || rest.edges[a].count == CV_UNKNOWN || site->count > rest.edges[a].count)
            continue;
        rest.edges[a].count -= site->count;
        cv_id line = cv_profile_add_location(to, ids[site->function],
                                             cv_profile_intern(to, cv_text_of(site->file)),
                                             site->line, CV_NONE);
        cv_profile_add_edge(to, CV_NONE, line, start_of(to, ids[site->callee]), site->count);
    }
    for (const cv_edge *edge = rest.edges; edge && edge < rest.edges + rest.count; edge++)
        if (edge->count != CV_UNKNOWN || edge->total == 0)
            cv_profile_add_edge(to, CV_NONE, start_of(to, ids[edge->caller]),
                                start_of(to, ids[edge->callee]), edge->count);
    for (cv_id f = 0; f < graph->function_count; f++)
        cv_profile_add_flat(to, CV_NONE, start_of(to, f), graph->nodes[listing->order[f]].calls);
    cv_profile_settle_calls(to);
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
    add_counts(to, listing);
    return cv_profile_copy_sorted(to, NULL);
}

static cv_profile *list_tree(const cv_listing *listing)
{
    const cv_graph *graph = listing->graph;
    cv_profile *to = create_with_listed(listing);
    cv_metric *metric = cv_profile_add_metric_like(to, graph->metric);
    g_autofree cv_id *moved = cv_ids_create(graph->frame_count);
    for (cv_id b = 0; b < graph->frame_count; b++) {
        const cv_frame *frame = &graph->tree[b];
        moved[b] = cv_profile_add_frame(to, CV_NONE, moved[MIN(frame->parent, graph->frame_count)],
                                        start_of(to, listing->ids[frame->function]), CV_UNKNOWN);
        cv_profile_add_cost(to, &metric->frame_self, moved[b], frame->self);
        cv_profile_add_cost(to, &metric->frame_samples, moved[b], frame->samples);
    }
    add_counts(to, listing);
    return to;
}

static int compare_with_listed(const void *function, const void *listed)
{
    return cv_function_compare(function, listed);
}

/* The run's totals as they stand. If the mean is trimmed, it says what is kept. */
static cv_profile *list_totals(const cv_listing *mean, const cv_graph *run)
{
    cv_profile *to = create_with_listed(mean);
    cv_metric *metric = cv_profile_add_metric_like(to, run->metric);
    metric->totals = CV_TOTALS_GIVEN;
    metric->given_estimates = run->estimated;
    g_autofree cv_id *ids = cv_ids_create(run->node_count);
    uint32_t listed = mean->graph->function_count;
    for (uint32_t i = 0; i < run->function_count; i++) {
        cv_id f = run->order[i];
        const cv_function *found = listed ? bsearch(cv_graph_function(run, f), to->functions,
                                                    listed, sizeof *found, compare_with_listed)
                                          : NULL;
        if (!found && mean->graph->trimmed)
            continue;
        ids[f] = found ? (cv_id)(found - to->functions) : add_node(to, run, f);
        cv_id entry = cv_profile_add_flat(to, CV_NONE, start_of(to, ids[f]), run->nodes[f].calls);
        cv_profile_add_cost(to, &metric->flat_self, entry, run->nodes[f].self);
        cv_profile_add_cost(to, &metric->flat_samples, entry, run->nodes[f].samples);
        cv_profile_add_cost(to, &metric->flat_total, entry, run->nodes[f].total);
    }
    g_auto(cv_edge_set) kept = cv_edge_set_copy_of(mean->graph);
    for (const cv_edge *edge = run->edges; edge < run->edges + run->edge_count; edge++) {
        cv_id caller = ids[edge->caller], callee = ids[edge->callee];
        if (mean->graph->trimmed &&
            (caller == CV_NONE || callee == CV_NONE ||
             cv_edge_set_find(&kept, mean->order[caller], mean->order[callee]) == CV_NONE))
            continue;
        cv_id added = cv_profile_add_edge(to, CV_NONE, start_of(to, caller), start_of(to, callee),
                                          edge->count);
        cv_profile_add_cost(to, &metric->edge_total, added, cv_edge_cost(edge));
    }
    cv_profile_settle_calls(to);
    return to;
}

cv_profile *cv_listed_run(const cv_listing *mean, const cv_graph *run)
{
    g_auto(cv_listing) own = cv_listing_of(run);
    bool has_stacks = cv_graph_has_stacks(mean->graph) && cv_graph_has_stacks(run);
    bool by_line = has_stacks && cv_has_stacks_by_line(run);
    cv_profile *left = by_line      ? cv_listed_stacks(&own)
                       : has_stacks ? list_tree(&own)
                                    : list_totals(mean, run);
    left->knows_inlining = by_line && run->profile->knows_inlining && run->grain.inlined;
    left->run = run->profile->run;
    left->metrics[0]->omitted = 0; /* or the whole would count it */
    left->metrics[0]->omitted = MAX(0, run->total - cv_profile_whole(left));
    return left;
}
