/* Adding one profile to another. */
#include "callviz/model.h"

/* For each id in the added profile, its id in the sum. */
typedef struct {
    cv_id *functions, *threads, *flat, *edges, *frames;
} id_map;

static bool is_cpu_time(const char *name)
{
    static const char *const names[] = {"cpu time", "cpu", "cpu-clock", "task-clock"};
    size_t length = strcspn(name, ":"); /* perf appends modifiers */
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (strlen(names[i]) == length && strncmp(name, names[i], length) == 0)
            return true;
    return false;
}

bool cv_metric_matches(const cv_metric *a, const cv_metric *b)
{
    return strcmp(a->unit, b->unit) == 0 &&
           (strcmp(a->name, b->name) == 0 || (is_cpu_time(a->name) && is_cpu_time(b->name)));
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

static cv_id merge_function(cv_profile *into, const cv_function *function)
{
    cv_id id =
        cv_profile_add_function(into, cv_text_of(function->module), cv_text_of(function->file),
                                cv_text_of(function->name), function->ordinal);
    cv_function *sum = &into->functions[id];
    sum->flags |= function->flags;
    sum->address = function->address;
    /* The lowest line, so that the order of the inputs does not matter. */
    if (function->line && (!sum->line || function->line < sum->line))
        sum->line = function->line;
    if (!sum->process)
        sum->process = cv_profile_intern(into, cv_text_of(function->process));
    return id;
}

static cv_id mapped(const cv_id *map, cv_id id)
{
    return id == CV_NONE ? CV_NONE : map[id];
}

static id_map merge_tables(cv_profile *into, const cv_profile *from)
{
    id_map map = {g_new(cv_id, from->function_count), g_new(cv_id, from->thread_count),
                  g_new(cv_id, from->flat_count), g_new(cv_id, from->edge_count),
                  g_new(cv_id, from->frame_count)};
    for (cv_id i = 0; i < from->function_count; i++)
        map.functions[i] = merge_function(into, &from->functions[i]);
    for (cv_id i = 0; i < from->thread_count; i++)
        map.threads[i] =
            cv_profile_add_thread(into, cv_text_of(from->threads[i].name), from->threads[i].id);
    for (cv_id i = 0; i < from->flat_count; i++) {
        const cv_flat_entry *entry = &from->flat[i];
        map.flat[i] = cv_profile_add_flat(into, mapped(map.threads, entry->thread),
                                          map.functions[entry->function], entry->calls);
    }
    for (cv_id i = 0; i < from->edge_count; i++) {
        const cv_profile_edge *edge = &from->edges[i];
        map.edges[i] = cv_profile_add_edge(into, mapped(map.threads, edge->thread),
                                           map.functions[edge->caller], map.functions[edge->callee],
                                           edge->count);
    }
    for (cv_id i = 0; i < from->frame_count; i++) {
        const cv_profile_frame *frame = &from->frames[i];
        map.frames[i] = cv_profile_add_frame(into, mapped(map.threads, frame->thread),
                                             mapped(map.frames, frame->parent),
                                             map.functions[frame->function], frame->calls);
    }
    return map;
}

static void merge_column(cv_profile *into, cv_column *sum, const cv_column *column,
                         const cv_id *map, uint32_t count)
{
    for (cv_id i = 0; i < MIN(count, column->length); i++)
        cv_profile_add_cost(into, sum, map[i], column->values[i]);
}

static bool has_cost(const cv_metric *metric)
{
    return metric->flat_self.length || metric->frame_self.length;
}

static void merge_metric(cv_profile *into, cv_metric *sum, const cv_profile *from,
                         const id_map *map)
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
    sum->given_estimates |= metric->given_estimates;
    sum->omitted += metric->omitted;
    sum->overhead += metric->overhead;
    merge_column(into, &sum->flat_self, &metric->flat_self, map->flat, from->flat_count);
    merge_column(into, &sum->flat_samples, &metric->flat_samples, map->flat, from->flat_count);
    merge_column(into, &sum->flat_total, &metric->flat_total, map->flat, from->flat_count);
    merge_column(into, &sum->edge_total, &metric->edge_total, map->edges, from->edge_count);
    merge_column(into, &sum->frame_self, &metric->frame_self, map->frames, from->frame_count);
    merge_column(into, &sum->frame_samples, &metric->frame_samples, map->frames, from->frame_count);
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

/* Each metric of `into` has its counterpart in `from`. */
static void add_profile(cv_profile *into, cv_profile *from)
{
    /* A file is part of a function's identity, so either both sides know it or neither does. */
    if (into->locator != from->locator) {
        cv_profile_locate_all(into);
        cv_profile_locate_all(from);
    }
    cv_marks_finish(&into->marks);
    id_map map = merge_tables(into, from);
    for (cv_id i = 0; i < into->metric_count; i++)
        merge_metric(into, into->metrics[i], from, &map);
    g_free(map.functions);
    g_free(map.threads);
    g_free(map.flat);
    g_free(map.edges);
    g_free(map.frames);

    into->format = cv_format_join(&into->format, &from->format);
    if (g_strcmp0(into->title, from->title) != 0)
        into->title = NULL;
    into->unwound |= from->unwound;
    merge_run(&into->run, &from->run);
    for (unsigned i = 0; i < from->warnings->len; i++) {
        const cv_warning *warning = &g_array_index(from->warnings, cv_warning, i);
        cv_warnings_add(into->warnings, warning->code, warning->message, warning->derived);
    }
}

bool cv_profile_merge(cv_profile *into, cv_profile *from, GError **error)
{
    if (!keep_common_metrics(into, from, error))
        return false;
    add_profile(into, from);
    if (!into->error)
        return true;
    g_propagate_error(error, g_error_copy(into->error));
    return false;
}

cv_profile *cv_profile_copy(cv_profile *profile)
{
    cv_profile *copy = cv_profile_create();
    cv_profile_set_format(copy, profile->format);
    copy->title = cv_profile_intern(copy, cv_text_of(profile->title));
    copy->run.known = true;
    copy->locator = profile->locator;
    for (cv_id i = 0; i < profile->metric_count; i++)
        cv_profile_add_metric(copy, cv_text_of(profile->metrics[i]->name),
                              cv_text_of(profile->metrics[i]->unit));
    copy->default_metric = profile->default_metric;
    add_profile(copy, profile);
    return copy;
}
