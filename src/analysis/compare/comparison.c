/* Joining two graphs, and judging each difference. */
#include "analysis/compare/matching.h"
#include "analysis/compare/side.h"

#define SLIGHT_SHARE 0.0005

typedef struct {
    const cv_graph *graphs[CV_SIDES];
    cv_id *maps[CV_SIDES];
    cv_side_costs sides[CV_SIDES];
    cv_layout layout;
} join;

/* The largest change that is never marked. */
static double tolerance_of(const join *j, const cv_compare_options *options)
{
    double old_whole = options->shares ? 1 : j->sides[CV_BEFORE].costs[CV_WHOLE_SLOT];
    double new_whole = options->shares ? 1 : j->sides[CV_AFTER].costs[CV_WHOLE_SLOT];
    return options->skips_slight ? SLIGHT_SHARE * MAX(old_whole, new_whole)
                                 : options->tolerance * old_whole;
}

static cv_change judge(const join *j, size_t slot, const cv_compare_options *options)
{
    cv_measurement before = cv_side_costs_read(&j->sides[CV_BEFORE], slot, options->shares);
    cv_measurement after = cv_side_costs_read(&j->sides[CV_AFTER], slot, options->shares);
    cv_change change = {before.mean, after.mean, cv_noise_between(&before, &after, options->shares),
                        CV_UNCHANGED};
    double limit = fmax(change.noise, tolerance_of(j, options));
    /* Given together, the two `only` options ask for both marks. */
    bool both = options->only_slower == options->only_faster;
    if ((both || options->only_slower) && cv_grew_by_over(change.before, change.after, limit))
        change.verdict = CV_SLOWER;
    if ((both || options->only_faster) && cv_grew_by_over(change.after, change.before, limit))
        change.verdict = CV_FASTER;
    return change;
}

static cv_graph *create_graph(const join *j, cv_profile *profile)
{
    const cv_graph *before = j->graphs[CV_BEFORE], *after = j->graphs[CV_AFTER];
    double runs = (double)j->sides[CV_AFTER].runs;
    cv_profile_set_format(profile,
                          cv_format_join(&after->profile->format, &before->profile->format));
    profile->title = cv_profile_intern(profile, cv_text_of(after->profile->title));
    profile->unwound = after->profile->unwound;
    profile->run = cv_run_figures_mean(after->profile->run, j->sides[CV_AFTER].runs);

    cv_metric *metric = cv_profile_add_metric(profile, cv_text_of(after->metric->name),
                                              cv_text_of(after->metric->unit));
    metric->totals = CV_TOTALS_GIVEN;
    metric->given_estimates = before->estimated || after->estimated;
    metric->sampled = after->metric->sampled;
    metric->period = after->metric->period;
    metric->overhead = after->metric->overhead / runs;

    cv_graph *graph = cv_graph_create_empty(profile, metric, (cv_grain){0});
    graph->total = after->total / runs;
    graph->omitted = after->omitted / runs;
    graph->samples = after->samples / runs;
    graph->unrooted = after->unrooted / runs;
    graph->estimated = metric->given_estimates;
    graph->filtered = before->filtered || after->filtered;
    graph->folded = before->folded || after->folded;
    graph->trimmed = before->trimmed || after->trimmed;
    return graph;
}

static void join_functions(cv_comparison *comparison, const join *j)
{
    cv_graph *graph = comparison->graph;
    comparison->functions = g_new0(cv_function_change, graph->node_count + 1);
    for (cv_id f = 0; f < j->layout.function_count; f++) {
        const cv_node *before = &j->sides[CV_BEFORE].nodes[f];
        const cv_node *after = &j->sides[CV_AFTER].nodes[f];
        cv_node *node = &graph->nodes[f];
        *node = *after;
        node->present = true;
        node->estimated |= before->estimated;
        node->uncertain |= before->uncertain;
        node->entry |= before->entry;
        node->pinned |= before->pinned;
        if (!after->present && before->calls != CV_UNKNOWN)
            node->calls = 0;
        comparison->functions[f] = (cv_function_change){
            .self = judge(j, cv_self_slot(f), &comparison->options),
            .total = judge(j, cv_total_slot(f), &comparison->options),
            .absolute_total = judge(j, cv_total_slot(f), &(cv_compare_options){0}),
            .calls_before = !before->present && after->calls != CV_UNKNOWN ? 0 : before->calls,
            .added = !before->present,
            .removed = !after->present};
    }
}

static void note_old_names(cv_comparison *comparison, const join *j)
{
    const cv_graph *before = j->graphs[CV_BEFORE];
    for (uint32_t i = 0; i < before->function_count; i++) {
        const char *name = cv_graph_function(before, before->order[i])->name;
        const char **kept =
            &comparison->functions[j->maps[CV_BEFORE][before->order[i]]].name_before;
        if (!*kept || strcmp(name, *kept) < 0)
            *kept = cv_profile_intern(comparison->graph->profile, cv_text_of(name));
    }
}

/* A call that is made no more puts its ends in no order, so a removed function could come before
 * its callers and pass for a root. They go last, in their old order. */
static void put_removed_last(cv_comparison *comparison, const join *j)
{
    cv_graph *graph = comparison->graph;
    const cv_graph *before = j->graphs[CV_BEFORE];
    g_autofree bool *waiting = g_new0(bool, graph->node_count + 1);
    uint32_t placed = 0;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        waiting[f] = comparison->functions[f].removed && graph->nodes[f].cycle == CV_NONE;
        if (!waiting[f])
            graph->order[placed++] = f;
    }
    for (uint32_t i = 0; i < before->function_count; i++) {
        cv_id f = j->maps[CV_BEFORE][before->order[i]];
        if (waiting[f])
            graph->order[placed++] = f;
        waiting[f] = false;
    }
}

static void join_edges(cv_comparison *comparison, join *j)
{
    cv_graph *graph = comparison->graph;
    cv_edge_set *set = &j->layout.edges;
    graph->edge_count = set->count;
    graph->edges = g_new(cv_edge, set->count + 1);
    for (cv_id a = 0; a < set->count; a++) {
        const cv_edge *before = &j->sides[CV_BEFORE].edges[a],
                      *after = &j->sides[CV_AFTER].edges[a];
        cv_edge *edge = &graph->edges[a];
        *edge = (cv_edge){set->edges[a].caller, set->edges[a].callee, after->count,
                          after->total,         after->indirect,      after->inlined};
        if (after->caller == CV_NONE) {
            edge->count = before->count == CV_UNKNOWN ? CV_UNKNOWN : 0;
            edge->indirect = before->indirect;
            edge->inlined = before->inlined;
        }
    }
    cv_graph_link(graph);
    put_removed_last(comparison, j);
    cv_graph_sum_cycles(graph);
    cv_graph_cap_totals(graph);
    comparison->edges = g_new(cv_change, graph->edge_count + 1);
    for (cv_id a = 0; a < graph->edge_count; a++) {
        cv_id laid_out = cv_edge_set_add(set, graph->edges[a].caller, graph->edges[a].callee);
        comparison->edges[a] = judge(j, cv_edge_slot(&j->layout, laid_out), &comparison->options);
    }
}

static bool has_warning(const GArray *warnings, const cv_warning *wanted)
{
    for (unsigned i = 0; i < warnings->len; i++)
        if (strcmp(g_array_index(warnings, cv_warning, i).message, wanted->message) == 0)
            return true;
    return false;
}

static void join_warnings(cv_graph *graph, const join *j)
{
    static const char *const labels[CV_SIDES] = {"old profile: ", "new profile: "};
    for (int side = 0; side < CV_SIDES; side++) {
        const GArray *warnings = j->graphs[side]->warnings;
        for (unsigned i = 0; i < warnings->len; i++) {
            const cv_warning *warning = &g_array_index(warnings, cv_warning, i);
            bool is_shared = has_warning(j->graphs[!side]->warnings, warning);
            g_autofree char *text =
                g_strconcat(is_shared ? "" : labels[side], warning->message, NULL);
            cv_warnings_add(graph->warnings, warning->code, text, warning->derived);
        }
    }
    if (j->graphs[CV_BEFORE]->estimated != j->graphs[CV_AFTER]->estimated)
        cv_warnings_add(graph->warnings, "mixed-totals",
                        "one profile's totals are measured and the other's are estimated, so they "
                        "may differ where nothing changed; go by self cost, or use one profiler",
                        true);
}

/* One such run lowers the mean and widens the spread, so that any growth looks like noise. */
static void warn_of_empty_runs(cv_graph *graph, const cv_side *side, const char *name)
{
    for (size_t r = 0; side->graph->total > 0 && r < side->run_count; r++) {
        if (side->runs[r]->total > 0)
            continue;
        g_autofree char *text = g_strdup_printf(
            "%s run %zu holds no %s, unlike the others; record it again, or leave it out", name,
            r + 1, graph->metric->name);
        cv_warnings_add(graph->warnings, "no-samples", text, true);
    }
}

static cv_comparison *compare_sides(join *j, cv_profile *profile, const cv_compare_options *options)
{
    cv_comparison *comparison = g_new0(cv_comparison, 1);
    comparison->options = *options;
    comparison->regressions = g_ptr_array_new_with_free_func(g_free);
    comparison->runs_before = j->sides[CV_BEFORE].runs;
    comparison->runs_after = j->sides[CV_AFTER].runs;
    comparison->graph = create_graph(j, profile);
    join_functions(comparison, j);
    note_old_names(comparison, j);
    join_edges(comparison, j);
    join_warnings(comparison->graph, j);
    g_autoptr(cv_source_costs) lines = cv_graph_lines(j->graphs[CV_AFTER]);
    cv_graph_set_lines(comparison->graph, lines, j->maps[CV_AFTER], (double)comparison->runs_after);

    cv_compare_options absolute = *options;
    absolute.shares = false;
    comparison->whole = judge(j, CV_WHOLE_SLOT, &absolute);
    cv_measurement before = cv_side_costs_read(&j->sides[CV_BEFORE], CV_WHOLE_SLOT, false);
    cv_measurement after = cv_side_costs_read(&j->sides[CV_AFTER], CV_WHOLE_SLOT, false);
    comparison->noise_note = cv_noise_describe(&before, &after);
    return comparison;
}

cv_comparison *cv_comparison_create(const cv_side *before, const cv_side *after,
                                    const cv_compare_options *options, GError **error)
{
    const cv_metric *older = before->graph->metric, *newer = after->graph->metric;
    if (!cv_metric_matches(older, newer)) {
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "the old profile measures %s in %s and the new one %s in %s, which cannot be "
                    "compared; record both alike, or choose a metric that both have with --metric",
                    older->name, older->unit, newer->name, newer->unit);
        return NULL;
    }
    g_autoptr(cv_profile) profile = cv_profile_create();
    join j = {.graphs = {before->graph, after->graph}};
    cv_match_functions(j.graphs, profile, j.maps);
    cv_comparison *comparison = NULL;
    if (profile->error) {
        g_propagate_error(error, g_steal_pointer(&profile->error));
    } else {
        j.layout.function_count = profile->function_count;
        for (int side = CV_AFTER; side >= CV_BEFORE; side--)
            cv_layout_add_edges(&j.layout, j.graphs[side], j.maps[side]);
        j.sides[CV_BEFORE] = cv_side_costs_of(before, j.maps[CV_BEFORE], &j.layout);
        j.sides[CV_AFTER] = cv_side_costs_of(after, j.maps[CV_AFTER], &j.layout);
        comparison = compare_sides(&j, g_steal_pointer(&profile), options);
        comparison->sides[CV_BEFORE] = *before;
        comparison->sides[CV_AFTER] = *after;
        for (int side = 0; side < CV_SIDES; side++)
            comparison->joined_ids[side] = g_steal_pointer(&j.maps[side]);
        warn_of_empty_runs(comparison->graph, before, "old");
        warn_of_empty_runs(comparison->graph, after, "new");
    }
    for (int side = 0; side < CV_SIDES; side++) {
        g_free(j.maps[side]);
        cv_side_costs_finish(&j.sides[side]);
    }
    cv_edge_set_finish(&j.layout.edges);
    return comparison;
}

cv_comparison *cv_comparison_simplify(const cv_comparison *comparison, GError **error)
{
    g_autoptr(GPtrArray) given = g_ptr_array_new();
    const cv_side *sides = comparison->sides;
    for (int side = 0; side < CV_SIDES; side++)
        for (size_t i = 0; i <= sides[side].run_count; i++)
            g_ptr_array_add(given, (void *)(i ? sides[side].runs[i - 1] : sides[side].graph));
    g_autoptr(GPtrArray) graphs =
        cv_graphs_simplify_alike((const cv_graph *const *)given->pdata, given->len);
    const cv_graph *const *older = (const cv_graph *const *)graphs->pdata;
    const cv_graph *const *newer = older + 1 + sides[CV_BEFORE].run_count;
    cv_comparison *simplified = cv_comparison_create(
        &(cv_side){*older, older + 1, sides[CV_BEFORE].run_count},
        &(cv_side){*newer, newer + 1, sides[CV_AFTER].run_count}, &comparison->options, error);
    if (!simplified)
        return NULL;
    memcpy(simplified->sides, sides, sizeof simplified->sides);
    simplified->plain_new_side =
        g_ptr_array_steal_index(graphs, 1 + (guint)sides[CV_BEFORE].run_count);
    return simplified;
}

void cv_comparison_destroy(cv_comparison *comparison)
{
    if (!comparison)
        return;
    cv_profile_destroy(comparison->graph->profile);
    cv_graph_destroy(comparison->graph);
    cv_graph_destroy(comparison->plain_new_side);
    g_ptr_array_unref(comparison->regressions);
    g_free(comparison->functions);
    g_free(comparison->edges);
    g_free(comparison->joined_ids[CV_BEFORE]);
    g_free(comparison->joined_ids[CV_AFTER]);
    g_free(comparison->noise_note);
    g_free(comparison);
}
