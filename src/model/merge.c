/* Adding one profile to another. */
#include "model/lookup.h"

bool cv_is_cpu_time(const char *name)
{
    static const char *const names[] = {"cpu time", "cpu", "cpu-clock", "task-clock"};
    size_t length = strcspn(name, ":"); /* perf appends modifiers */
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (strlen(names[i]) == length && strncmp(name, names[i], length) == 0)
            return true;
    return false;
}

/* Folded stacks name no unit, so whether they count samples is judged from each file's numbers. */
static bool is_bare_weight(const cv_metric *metric)
{
    return (strcmp(metric->name, "cost") == 0 && strcmp(metric->unit, "units") == 0) ||
           (strcmp(metric->name, "samples") == 0 && strcmp(metric->unit, "samples") == 0);
}

bool cv_metric_matches(const cv_metric *a, const cv_metric *b)
{
    if (is_bare_weight(a) && is_bare_weight(b))
        return true;
    return strcmp(a->unit, b->unit) == 0 &&
           (strcmp(a->name, b->name) == 0 || (cv_is_cpu_time(a->name) && cv_is_cpu_time(b->name)));
}

static const cv_metric *counterpart(const cv_metric *metric, const cv_profile *other)
{
    const cv_metric *found = NULL;
    for (cv_id i = 0; i < other->metric_count; i++)
        if (cv_metric_matches(metric, other->metrics[i]) &&
            (!found || strcmp(metric->name, other->metrics[i]->name) == 0))
            found = other->metrics[i];
    return found;
}

static void warn_dropped(cv_profile *into, const cv_metric *metric)
{
    cv_profile_warn(into, "dropped-metric",
                    "only some inputs measure %s, so it is left out of their sum; read those "
                    "inputs alone to see it",
                    metric->name);
}

static bool keep_common_metrics(cv_profile *into, const cv_profile *from, GError **error)
{
    uint32_t kept = 0;
    for (cv_id i = 0; i < into->metric_count; i++)
        kept += counterpart(into->metrics[i], from) != NULL;
    if (kept == 0) {
        const cv_metric *ours = into->metrics[into->default_metric];
        const cv_metric *theirs = from->metrics[from->default_metric];
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "it measures %s in %s, but the inputs before it measure %s in %s, and "
                    "different metrics cannot be added up; give them to callviz separately",
                    theirs->name, theirs->unit, ours->name, ours->unit);
        return false;
    }
    for (cv_id i = 0; i < from->metric_count; i++)
        if (!counterpart(from->metrics[i], into))
            warn_dropped(into, from->metrics[i]);

    cv_id old_default = into->default_metric;
    into->default_metric = kept = 0;
    for (cv_id i = 0; i < into->metric_count; i++) {
        cv_metric *metric = into->metrics[i];
        if (!counterpart(metric, from)) {
            warn_dropped(into, metric);
            cv_metric_destroy(metric);
            continue;
        }
        if (i == old_default)
            into->default_metric = kept;
        into->metrics[kept++] = metric;
    }
    into->metric_count = kept;
    return true;
}

static bool has_cost(const cv_metric *metric)
{
    return metric->flat_self.length || metric->frame_self.length;
}

static void merge_metric(cv_profile *into, cv_metric *sum, const cv_profile *from,
                         const cv_id_map *map)
{
    const cv_metric *metric = counterpart(sum, from);
    /* A side with no cost in its flat says nothing on how their totals are found. */
    if (!sum->flat_self.length)
        sum->totals = metric->totals;
    else if (metric->flat_self.length)
        sum->totals = MIN(sum->totals, metric->totals);
    if (!has_cost(sum)) {
        sum->sampled = metric->sampled;
        sum->period = metric->period;
    } else if (has_cost(metric)) {
        sum->sampled &= metric->sampled;
        sum->period = sum->period == metric->period ? sum->period : 0;
    }
    if (strcmp(metric->unit, "units") == 0) {
        sum->name = cv_profile_intern(into, cv_text_of(metric->name));
        sum->unit = cv_profile_intern(into, cv_text_of(metric->unit));
    }
    sum->had_negatives |= metric->had_negatives;
    sum->given_estimates |= metric->given_estimates;
    sum->omitted += metric->omitted;
    sum->overhead += metric->overhead;
    cv_copy_costs(into, sum, from, metric, map);
}

/* The figures of only some of the runs would mislead. */
static void merge_run(cv_run_figures *sum, const cv_run_figures *run)
{
    sum->known &= run->known;
    sum->status = MAX(sum->status, run->status);
    sum->wall_seconds += run->wall_seconds;
    sum->user_seconds += run->user_seconds;
    sum->system_seconds += run->system_seconds;
    sum->peak_rss_bytes = MAX(sum->peak_rss_bytes, run->peak_rss_bytes);
}

static void add_facts(cv_profile *into, const cv_profile *from, cv_id_map *map)
{
    for (cv_id i = 0; i < from->thread_count; i++)
        cv_copy_thread(into, from, map, i);
    for (cv_id i = 0; i < from->flat_count; i++)
        cv_copy_flat(into, from, map, i);
    for (cv_id i = 0; i < from->edge_count; i++)
        cv_copy_edge(into, from, map, i);
    for (cv_id i = 0; i < from->frame_count; i++)
        cv_copy_frame(into, from, map, i);
}

/* Each metric of `into` has its counterpart in `from`. */
static void add_profile(cv_profile *into, const cv_profile *from)
{
    g_auto(cv_id_map) map = cv_id_map_create(from);
    cv_copy_places(into, from, &map);
    add_facts(into, from, &map);
    for (cv_id i = 0; i < into->metric_count; i++)
        merge_metric(into, into->metrics[i], from, &map);

    into->format = cv_format_join(&into->format, &from->format);
    if (g_strcmp0(into->title, from->title) != 0)
        into->title = NULL;
    into->unwound |= from->unwound;
    into->knows_inlining |= from->knows_inlining;
    into->saved_by_line |= from->saved_by_line;
    merge_run(&into->run, &from->run);
    g_clear_pointer(&into->runs, g_ptr_array_unref);
    cv_warnings_add_all(into->warnings, from->warnings);
}

bool cv_profile_merge(cv_profile *into, const cv_profile *from, GError **error)
{
    if (!keep_common_metrics(into, from, error))
        return false;
    add_profile(into, from);
    if (!into->error)
        return true;
    g_propagate_error(error, g_error_copy(into->error));
    return false;
}

cv_id *cv_profile_add_calls(cv_profile *into, const cv_profile *from)
{
    g_auto(cv_id_map) map = cv_id_map_create(from);
    cv_copy_places(into, from, &map);
    for (cv_id i = 0; i < from->thread_count; i++)
        cv_copy_thread(into, from, &map, i);
    for (cv_id i = 0; i < from->edge_count; i++)
        cv_copy_edge(into, from, &map, i);
    into->knows_inlining |= from->knows_inlining;
    return g_steal_pointer(&map.locations);
}

void cv_profile_map_locations(cv_profile *profile, const cv_id *locations)
{
    cv_profile old = *profile;
    profile->flat = NULL;
    profile->edges = NULL;
    profile->frames = NULL;
    profile->flat_count = profile->edge_count = profile->frame_count = 0;
    profile->lookup->edge_capacity = 0;
    for (cv_id l = 0; l < profile->location_count; l++)
        profile->lookup->spans[l] = (cv_edge_span){0};
    cv_index_finish(&profile->lookup->flat_index);
    cv_index_finish(&profile->lookup->edge_index);
    cv_index_finish(&profile->lookup->frame_index);
    g_array_set_size(profile->lookup->last_stack, 0);

    g_auto(cv_id_map) map = cv_id_map_create(&old);
    memcpy(map.locations, locations, old.location_count * sizeof(cv_id));
    add_facts(profile, &old, &map);
    for (cv_id m = 0; m < profile->metric_count; m++) {
        cv_metric *metric = profile->metrics[m], *costs = g_memdup2(metric, sizeof *metric);
        cv_metric_forget_costs(metric);
        cv_copy_costs(profile, metric, &old, costs, &map);
        cv_metric_destroy(costs);
    }
    g_free(old.flat);
    g_free(old.edges);
    g_free(old.frames);
}
