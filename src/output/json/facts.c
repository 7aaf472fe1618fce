#include "output/json/facts.h"

#include "output/json/values.h"

/* Whether analysis left the measured totals as they were, rather than capping them. */
static bool shows_measured_totals(const cv_graph *graph)
{
    const cv_metric *metric = graph->metric;
    for (cv_id a = 0; a < graph->edge_count; a++)
        if (graph->edges[a].caller != graph->edges[a].callee &&
            graph->edges[a].total != cv_column_get(&metric->edge_total, a))
            return false;
    for (cv_id r = 0; metric->totals == CV_TOTALS_GIVEN && r < graph->profile->flat_count; r++)
        if (graph->nodes[graph->profile->flat[r].function].total !=
            cv_column_get(&metric->flat_total, r))
            return false;
    return true;
}

bool cv_json_needs_facts(const cv_graph *graph)
{
    const cv_metric *metric = graph->metric;
    if (graph->profile->metric_count > 1 || graph->profile->thread_count)
        return true;
    if (graph->profile->frame_count)
        return metric->flat_self.length || metric->flat_samples.length || metric->flat_total.length;
    if (metric->totals == CV_TOTALS_FROM_COUNTS)
        return metric->edge_total.length > 0;
    return !shows_measured_totals(graph);
}

const char *cv_json_totals_source(cv_totals_source source)
{
    static const char *const names[] = {[CV_TOTALS_FROM_COUNTS] = "counts",
                                        [CV_TOTALS_FROM_EDGES] = "edges",
                                        [CV_TOTALS_GIVEN] = "given"};
    return names[source];
}

void cv_json_put_identity(GString *out, cv_id id, const cv_function *function)
{
    cv_json_put_id(out, "\n{\"id\": ", id);
    cv_json_put_string(out, ", \"name\": ", function->name);
    cv_json_put_string(out, ", \"file\": ", function->file);
    cv_json_put_count(out, ", \"line\": ", function->line ? function->line : CV_UNKNOWN);
    cv_json_put_string(out, ", \"module\": ", function->module);
    cv_json_put_count(out, ", \"ordinal\": ", function->ordinal);
    if (function->process)
        cv_json_put_string(out, ", \"process\": ", function->process);
    if (function->flags & CV_FUNCTION_KERNEL)
        g_string_append(out, ", \"kernel\": true");
    if (function->flags & CV_FUNCTION_LINE)
        g_string_append(out, ", \"one_line\": true");
    if (function->flags & CV_FUNCTION_GROUP)
        g_string_append(out, ", \"group\": true");
}

typedef struct {
    const void *items;
    uint32_t count;
    size_t size;
} table;

typedef enum { IDS, COUNTS } member_type;

/* One member of every item, as a list. */
static void put_members(GString *out, const char *key, table from, size_t offset, member_type type)
{
    g_string_append_printf(out, ",\n\"%s\": [", key);
    for (uint32_t i = 0; i < from.count; i++) {
        const void *member = G_STRUCT_MEMBER_P(from.items, i * from.size + offset);
        if (type == IDS)
            cv_json_put_id(out, i ? "," : "", *(const cv_id *)member);
        else
            cv_json_put_count(out, i ? "," : "", *(const uint64_t *)member);
    }
    g_string_append_c(out, ']');
}

static void put_tables(GString *out, const cv_profile *profile)
{
    table rows = {profile->flat, profile->flat_count, sizeof(cv_flat_entry)};
    put_members(out, "row_thread", rows, offsetof(cv_flat_entry, thread), IDS);
    put_members(out, "row_function", rows, offsetof(cv_flat_entry, function), IDS);
    put_members(out, "row_calls", rows, offsetof(cv_flat_entry, calls), COUNTS);
    table edges = {profile->edges, profile->edge_count, sizeof(cv_profile_edge)};
    put_members(out, "edge_thread", edges, offsetof(cv_profile_edge, thread), IDS);
    put_members(out, "edge_caller", edges, offsetof(cv_profile_edge, caller), IDS);
    put_members(out, "edge_callee", edges, offsetof(cv_profile_edge, callee), IDS);
    put_members(out, "edge_count", edges, offsetof(cv_profile_edge, count), COUNTS);
    table frames = {profile->frames, profile->frame_count, sizeof(cv_profile_frame)};
    put_members(out, "node_thread", frames, offsetof(cv_profile_frame, thread), IDS);
    put_members(out, "node_parent", frames, offsetof(cv_profile_frame, parent), IDS);
    put_members(out, "node_function", frames, offsetof(cv_profile_frame, function), IDS);
    put_members(out, "node_calls", frames, offsetof(cv_profile_frame, calls), COUNTS);
}

static void put_column(GString *out, const char *key, const cv_column *column)
{
    if (!column->length)
        return;
    g_string_append_printf(out, ",\n \"%s\": [", key);
    for (uint32_t i = 0; i < column->length; i++)
        cv_json_put_number(out, i ? "," : "", column->values[i]);
    g_string_append_c(out, ']');
}

static void put_metric(GString *out, const cv_metric *metric)
{
    cv_json_put_string(out, "\n{\"name\": ", metric->name);
    cv_json_put_string(out, ", \"unit\": ", metric->unit);
    cv_json_put_string(out, ", \"totals_from\": ", cv_json_totals_source(metric->totals));
    cv_json_put_truth(out, ", \"estimated\": ", metric->given_estimates);
    cv_json_put_truth(out, ", \"sampled\": ", metric->sampled);
    if (metric->period > 0)
        cv_json_put_number(out, ", \"period\": ", metric->period);
    cv_json_put_number(out, ", \"omitted\": ", metric->omitted);
    cv_json_put_number(out, ", \"overhead\": ", metric->overhead);
    put_column(out, "row_self", &metric->flat_self);
    put_column(out, "row_samples", &metric->flat_samples);
    put_column(out, "row_total", &metric->flat_total);
    put_column(out, "edge_total", &metric->edge_total);
    put_column(out, "node_self", &metric->frame_self);
    put_column(out, "node_samples", &metric->frame_samples);
    g_string_append_c(out, '}');
}

void cv_json_put_facts(GString *out, const cv_graph *graph)
{
    const cv_profile *profile = graph->profile;
    g_string_append(out, ",\n\"facts\": {\n\"threads\": [");
    for (cv_id t = 0; t < profile->thread_count; t++) {
        const cv_thread *thread = &profile->threads[t];
        cv_json_put_string(out, t ? ",\n{\"name\": " : "\n{\"name\": ", thread->name);
        cv_json_put_count(out, ", \"id\": ", thread->id < 0 ? CV_UNKNOWN : (uint64_t)thread->id);
        g_string_append_c(out, '}');
    }
    g_string_append(out, "],\n\"functions\": [");
    for (cv_id f = graph->function_count; f < profile->function_count; f++) {
        cv_json_put_identity(out, f, &profile->functions[f]);
        g_string_append(out, f + 1 < profile->function_count ? "}," : "}");
    }
    g_string_append_c(out, ']');
    put_tables(out, profile);
    g_string_append(out, ",\n\"metrics\": [");
    for (cv_id m = 0; m < profile->metric_count; m++) {
        g_string_append(out, m ? "," : "");
        put_metric(out, profile->metrics[m]);
    }
    g_string_append(out, "]}");
}
