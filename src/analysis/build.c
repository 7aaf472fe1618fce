/* From one metric of a profile, for the chosen threads, to a graph. */
#include "analysis/graph.h"

#include <inttypes.h>
#include <stdlib.h>

enum { THREADS_LISTED = 12 };

const cv_metric *cv_choose_metric(const cv_profile *profile, const char *name, GError **error)
{
    if (!name)
        return profile->metrics[profile->default_metric];
    const cv_metric *loose = NULL, *synonym = NULL;
    unsigned loose_count = 0;
    g_autoptr(GString) names = g_string_new(NULL);
    for (cv_id i = 0; i < profile->metric_count; i++) {
        const cv_metric *metric = profile->metrics[i];
        if (strcmp(metric->name, name) == 0)
            return metric;
        /* "cycles" may stand for "cycles:u". */
        size_t length = strlen(name);
        if (g_ascii_strncasecmp(metric->name, name, length) == 0 &&
            (metric->name[length] == '\0' || metric->name[length] == ':')) {
            loose = metric;
            loose_count++;
        }
        if (!synonym && cv_is_cpu_time(name) && cv_is_cpu_time(metric->name))
            synonym = metric;
        g_string_append_printf(names, "%s%s", i ? ", " : "", metric->name);
    }
    if (loose_count == 1)
        return loose;
    if (loose_count == 0 && synonym)
        return synonym;
    g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                "--metric %s: the profile has no such metric; choose from %s", name, names->str);
    return NULL;
}

static bool choose_threads(const cv_profile *profile, const char *expression, bool *chosen,
                           GError **error)
{
    g_autoptr(cv_pattern) pattern = cv_pattern_create("--thread", expression, error);
    if (!pattern)
        return false;
    /* A bare number is one id: 12 should not also choose 4123. */
    bool is_id = expression[0] && !expression[strspn(expression, "0123456789")];
    bool any = false;
    g_autoptr(GString) names = g_string_new(NULL);
    for (cv_id t = 0; t < profile->thread_count; t++) {
        const cv_thread *thread = &profile->threads[t];
        char id[24] = "";
        if (thread->id >= 0)
            g_snprintf(id, sizeof id, "%" PRId64, thread->id);
        if (is_id)
            chosen[t] = strcmp(id, expression) == 0 || g_strcmp0(thread->name, expression) == 0;
        else
            chosen[t] = (thread->name && cv_pattern_matches(pattern, thread->name)) ||
                        (id[0] && cv_pattern_matches(pattern, id));
        any |= chosen[t];
        if (t < THREADS_LISTED)
            g_string_append_printf(names, "%s%s%s%s", t ? ", " : "",
                                   thread->name ? thread->name : "",
                                   thread->name && id[0] ? " " : "", id);
    }
    if (any || !cv_pattern_check(pattern, error))
        return any && cv_pattern_check(pattern, error);
    if (profile->thread_count)
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "--thread %s matches no thread; they are %s%s", expression, names->str,
                    profile->thread_count > THREADS_LISTED ? ", ..." : "");
    else
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "--thread %s: this profile does not tell threads apart; leave the option out",
                    expression);
    return false;
}

/* Returns whether the flat entries hold any cost. */
static bool add_flat(cv_graph *graph, const bool *threads)
{
    const cv_metric *metric = graph->metric;
    bool any_cost = false;
    for (cv_id r = 0; r < graph->profile->flat_count; r++) {
        const cv_flat_entry *entry = &graph->profile->flat[r];
        if (!cv_thread_is_chosen(threads, entry->thread))
            continue;
        cv_node *node = &graph->nodes[cv_graph_entry_at(graph, entry->location)];
        node->present = true;
        node->self += cv_column_get(&metric->flat_self, r);
        node->samples += cv_column_get(&metric->flat_samples, r);
        node->total += cv_column_get(&metric->flat_total, r);
        node->calls = cv_count_add(node->calls, entry->calls);
        any_cost |= node->self > 0;
    }
    return any_cost;
}

static void add_edges(cv_graph *graph, const bool *threads)
{
    const cv_profile *profile = graph->profile;
    const bool *is_split = graph->map->is_split;
    cv_edge_set joined = {0};
    g_autofree cv_edge *edges = g_new(cv_edge, profile->edge_count + 1);
    uint32_t count = 0;
    for (cv_id e = 0; e < profile->edge_count; e++) {
        const cv_profile_edge *given = &profile->edges[e];
        if (!cv_thread_is_chosen(threads, given->thread))
            continue;
        cv_edge *edge = &edges[count];
        *edge = (cv_edge){.caller = cv_graph_entry_at(graph, given->caller),
                          .callee = cv_graph_entry_at(graph, given->callee),
                          .count = given->count,
                          .total = cv_column_get(&graph->metric->edge_total, e)};
        /* Most edges are distinct already, and need no second index. */
        if (profile->thread_count || graph->grain.lines || is_split[edge->caller] ||
            is_split[edge->callee])
            cv_edge_set_join(&joined, edge);
        else
            count++;
        cv_node *callee = &graph->nodes[edge->callee];
        callee->calls = cv_count_add(callee->calls, edge->count);
        callee->present = graph->nodes[edge->caller].present = true;
    }
    for (cv_id a = 0; a < joined.count; a++)
        edges[count++] = joined.edges[a];
    cv_edge_set_finish(&joined);
    cv_graph_take_edges(graph, &(cv_edge_set){.edges = g_steal_pointer(&edges), .count = count});
}

static void add_tree(cv_graph *graph, const bool *threads)
{
    const cv_profile *profile = graph->profile;
    const cv_metric *metric = graph->metric;
    /* Stacks that only another metric saw are no part of this graph. */
    g_autofree bool *wanted = g_new0(bool, profile->frame_count);
    for (cv_id n = profile->frame_count; n-- > 0;) {
        const cv_profile_frame *frame = &profile->frames[n];
        wanted[n] |= profile->metric_count == 1 || cv_column_get(&metric->frame_self, n) > 0 ||
                     cv_column_get(&metric->frame_samples, n) > 0;
        wanted[n] &= cv_thread_is_chosen(threads, frame->thread);
        if (wanted[n] && frame->parent != CV_NONE)
            wanted[frame->parent] = true;
    }
    g_autofree cv_id *frame_of = g_new(cv_id, profile->frame_count);
    cv_frame_set set = {0};
    cv_step steps[CV_MOST_STEPS];
    for (cv_id n = 0; n < profile->frame_count; n++) {
        const cv_profile_frame *given = &profile->frames[n];
        size_t count = wanted[n] ? cv_graph_frame_steps(graph, given->location, steps) : 0;
        for (size_t i = 0; i < count; i++) {
            bool is_last = i + 1 == count;
            cv_frame frame = {.function = steps[i].function,
                              .location = graph->has_lines ? steps[i].location : CV_NONE,
                              .inlined = steps[i].inlined,
                              .self = is_last ? cv_column_get(&metric->frame_self, n) : 0,
                              .samples = is_last ? cv_column_get(&metric->frame_samples, n) : 0,
                              .calls = i == 0 ? given->calls : CV_UNKNOWN};
            cv_id parent = i                          ? frame_of[n]
                           : given->parent == CV_NONE ? CV_NONE
                                                      : frame_of[given->parent];
            frame_of[n] = cv_frame_set_add(&set, parent, &frame);
        }
    }
    cv_graph_take_tree(graph, &set);
    cv_graph_add_tree_totals(graph);
}

static void total_the_flat(cv_graph *graph)
{
    if (graph->metric->totals == CV_TOTALS_FROM_COUNTS) {
        cv_graph_estimate_totals(graph);
        return;
    }
    cv_graph_measure_totals(graph, graph->metric->totals == CV_TOTALS_GIVEN);
    graph->estimated = graph->metric->given_estimates;
    if (!graph->estimated)
        cv_graph_order_cycles_by_cost(graph);
    for (cv_id f = 0; graph->estimated && f < graph->node_count; f++)
        graph->nodes[f].estimated = true;
    if (graph->estimated)
        cv_graph_mark_uncertain(graph);
}

static void forget_tree(cv_graph *graph)
{
    g_autoptr(cv_source_costs) lines = cv_graph_lines(graph);
    cv_graph_set_lines(graph, lines, NULL, 1);
    g_clear_pointer(&graph->tree, g_free);
    graph->frame_count = 0;
}

static void add_costs(cv_graph *graph, const bool *threads, bool call_ratios)
{
    bool flat_has_cost = add_flat(graph, threads);
    add_edges(graph, threads);
    if (flat_has_cost || !graph->profile->frame_count) {
        total_the_flat(graph);
    } else {
        /* A tracer's folded call has its cost elsewhere; one that no sample met has none. */
        for (cv_id a = 0; a < graph->edge_count; a++)
            graph->edges[a].total = graph->metric->sampled ? 0 : NAN;
    }
    cv_graph_refine(graph, threads);
    if (graph->profile->frame_count)
        add_tree(graph, threads);
    /* In a sum of inputs with and without stacks, the tree holds only part of the cost. */
    if (graph->tree && flat_has_cost) {
        forget_tree(graph);
        cv_graph_sum_cycles(graph);
    }
    if (call_ratios && !graph->estimated) {
        forget_tree(graph);
        cv_graph_find_cycles(graph);
        cv_graph_estimate_totals(graph);
        graph->filtered = true;
    }
}

static int compare_threads(const void *left, const void *right)
{
    const cv_thread_share *a = left, *b = right;
    if (a->cost != b->cost)
        return a->cost > b->cost ? -1 : 1;
    return (a->thread > b->thread) - (a->thread < b->thread);
}

static void measure_threads(cv_graph *graph, const bool *threads)
{
    const cv_profile *profile = graph->profile;
    cv_thread_share *shares = graph->threads = g_new0(cv_thread_share, profile->thread_count + 1);
    for (cv_id r = 0; r < profile->flat_count; r++)
        shares[MIN(profile->flat[r].thread, profile->thread_count)].cost +=
            cv_column_get(&graph->metric->flat_self, r);
    for (cv_id n = 0; n < profile->frame_count; n++)
        shares[MIN(profile->frames[n].thread, profile->thread_count)].cost +=
            cv_column_get(&graph->metric->frame_self, n);
    for (cv_id t = 0; t < profile->thread_count; t++)
        if (shares[t].cost > 0 && cv_thread_is_chosen(threads, t))
            shares[graph->thread_count++] = (cv_thread_share){t, shares[t].cost};
    qsort(shares, graph->thread_count, sizeof *shares, compare_threads);
}

static void measure_whole(cv_graph *graph, bool all_threads)
{
    const cv_metric *metric = graph->metric;
    graph->total = graph->omitted = all_threads ? metric->omitted : 0;
    graph->samples = metric->period > 0 ? round(graph->omitted / metric->period) : 0;
    for (cv_id f = 0; f < graph->node_count; f++) {
        graph->total += graph->nodes[f].self;
        graph->samples += graph->nodes[f].samples;
    }
    if (!metric->sampled)
        graph->samples = NAN;
}

cv_graph *cv_graph_create(cv_profile *profile, const cv_selection *selection, GError **error)
{
    const cv_metric *metric = cv_choose_metric(profile, selection->metric, error);
    g_autofree bool *threads =
        selection->thread || selection->only ? g_new0(bool, profile->thread_count + 1) : NULL;
    if (!metric ||
        (selection->thread && !choose_threads(profile, selection->thread, threads, error)))
        return NULL;
    for (cv_id t = 0; selection->only && t < profile->thread_count; t++)
        threads[t] = (threads[t] || !selection->thread) &&
                     g_strcmp0(profile->threads[t].name, selection->only->name) == 0 &&
                     (selection->only->id < 0 || profile->threads[t].id == selection->only->id);
    cv_graph *graph = cv_graph_create_empty(profile, metric, selection->grain);
    graph->has_lines = cv_profile_has_lines(profile);
    graph->filtered = threads != NULL;
    add_costs(graph, threads, selection->call_ratios);
    measure_whole(graph, !threads);
    measure_threads(graph, threads);
    cv_graph_cap_totals(graph);
    cv_graph_find_entries(graph, threads);
    cv_warnings_add_all(graph->warnings, profile->warnings);
    return graph;
}
