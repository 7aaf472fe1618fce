#include "output/json/facts.h"

#include "output/json/values.h"

static bool needs_facts(const cv_graph *graph)
{
    const cv_metric *metric = graph->metric;
    if (graph->profile->metric_count > 1 || graph->profile->thread_count)
        return true;
    if (graph->profile->frame_count)
        return metric->flat_self.length || metric->flat_samples.length || metric->flat_total.length;
    if (metric->totals == CV_TOTALS_FROM_COUNTS)
        return metric->edge_total.length > 0;
    /* Lines show totals as given, so only the facts have the costs of edges as measured. */
    return graph->capped || (graph->grain.lines && metric->totals == CV_TOTALS_FROM_EDGES);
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

/* `places` is what the tables are keyed on: "function" or "location". */
static void put_tables(GString *out, const cv_profile *profile, const char *places)
{
    g_autofree char *row_place = g_strconcat("row_", places, NULL);
    g_autofree char *node_place = g_strconcat("node_", places, NULL);
    table flat = {profile->flat, profile->flat_count, sizeof(cv_flat_entry)};
    put_members(out, "row_thread", flat, offsetof(cv_flat_entry, thread), IDS);
    put_members(out, row_place, flat, offsetof(cv_flat_entry, location), IDS);
    put_members(out, "row_calls", flat, offsetof(cv_flat_entry, calls), COUNTS);
    table edges = {profile->edges, profile->edge_count, sizeof(cv_profile_edge)};
    put_members(out, "edge_thread", edges, offsetof(cv_profile_edge, thread), IDS);
    put_members(out, "edge_caller", edges, offsetof(cv_profile_edge, caller), IDS);
    put_members(out, "edge_callee", edges, offsetof(cv_profile_edge, callee), IDS);
    put_members(out, "edge_count", edges, offsetof(cv_profile_edge, count), COUNTS);
    table frames = {profile->frames, profile->frame_count, sizeof(cv_profile_frame)};
    put_members(out, "node_thread", frames, offsetof(cv_profile_frame, thread), IDS);
    put_members(out, "node_parent", frames, offsetof(cv_profile_frame, parent), IDS);
    put_members(out, node_place, frames, offsetof(cv_profile_frame, location), IDS);
    put_members(out, "node_calls", frames, offsetof(cv_profile_frame, calls), COUNTS);
}

static void put_column(GString *out, const char *key, const cv_column *column)
{
    uint32_t length = column->length;
    while (length && column->values[length - 1] == 0)
        length--;
    if (!length)
        return;
    g_string_append_printf(out, ",\n \"%s\": [", key);
    for (uint32_t i = 0; i < length; i++)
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
    if (metric->had_negatives)
        cv_json_put_truth(out, ", \"had_negatives\": ", true);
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

static void put_threads(GString *out, const cv_profile *profile)
{
    g_string_append(out, "\n\"threads\": [");
    for (cv_id t = 0; t < profile->thread_count; t++) {
        const cv_thread *thread = &profile->threads[t];
        cv_json_put_string(out, t ? ",\n{\"name\": " : "\n{\"name\": ", thread->name);
        cv_json_put_count(out, ", \"id\": ", thread->id < 0 ? CV_UNKNOWN : (uint64_t)thread->id);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

/* Writes the functions whose `ids` are CV_NONE, and numbers them from `next`. */
static void put_unlisted(GString *out, const cv_profile *profile, cv_id *ids, cv_id next)
{
    g_string_append(out, ",\n\"functions\": [");
    for (cv_id f = 0, first = next; f < profile->function_count; f++) {
        if (ids[f] != CV_NONE)
            continue;
        g_string_append(out, next > first ? "," : "");
        cv_json_put_identity(out, ids[f] = next++, &profile->functions[f]);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

static void put_metrics(GString *out, const cv_profile *profile)
{
    g_string_append(out, ",\n\"metrics\": [");
    for (cv_id m = 0; m < profile->metric_count; m++) {
        g_string_append(out, m ? "," : "");
        put_metric(out, profile->metrics[m]);
    }
    g_string_append(out, "]}");
}

/* The first `listed` of `count` functions are their own ids; for g_free. */
static cv_id *number_listed(uint32_t listed, uint32_t count)
{
    cv_id *ids = cv_ids_create(count);
    for (cv_id f = 0; f < MIN(listed, count); f++)
        ids[f] = f;
    return ids;
}

void cv_json_put_facts(GString *out, const cv_listing *listing)
{
    if (cv_graph_is_rewritten(listing->graph) || !needs_facts(listing->graph))
        return;
    g_autoptr(cv_profile) facts = cv_listed_facts(listing);
    g_autofree cv_id *ids = number_listed(listing->graph->function_count, facts->function_count);
    g_string_append(out, ",\n\"facts\": {");
    put_threads(out, facts);
    put_unlisted(out, facts, ids, listing->graph->function_count);
    put_tables(out, facts, "function");
    put_metrics(out, facts);
}

typedef struct {
    cv_id function, file, inlined_into, listed;
    uint64_t line;
} written_location;

/* `listed` gives each location the listed function that has its self cost. */
static void put_places(GString *out, const cv_profile *profile, const cv_id *ids,
                       const cv_id *listed)
{
    g_autofree written_location *written = g_new(written_location, profile->location_count + 1);
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    g_string_append(out, ",\n\"files\": [");
    for (cv_id l = 0; l < profile->location_count; l++) {
        const cv_location *location = &profile->locations[l];
        cv_id file = GPOINTER_TO_UINT(g_hash_table_lookup(files, location->file));
        if (location->file && !file) {
            file = g_hash_table_size(files) + 1;
            g_hash_table_insert(files, (void *)location->file, GUINT_TO_POINTER(file));
            cv_json_put_string(out, file > 1 ? ",\n" : "\n", location->file);
        }
        written[l] = (written_location){ids[location->function], file ? file - 1 : CV_NONE,
                                        location->inlined_into, listed[l],
                                        location->line ? location->line : CV_UNKNOWN};
    }
    g_string_append_c(out, ']');
    table all = {written, profile->location_count, sizeof *written};
    put_members(out, "location_function", all, offsetof(written_location, function), IDS);
    put_members(out, "location_file", all, offsetof(written_location, file), IDS);
    put_members(out, "location_line", all, offsetof(written_location, line), COUNTS);
    put_members(out, "location_inlined_into", all, offsetof(written_location, inlined_into), IDS);
    put_members(out, "location_listed", all, offsetof(written_location, listed), IDS);
}

static bool has_locations(const cv_graph *graph)
{
    if (cv_graph_is_rewritten(graph))
        return cv_has_stacks_by_line(graph);
    return graph->profile->location_count > graph->profile->function_count;
}

void cv_json_put_locations(GString *out, const cv_listing *listing)
{
    const cv_graph *graph = listing->graph;
    if (!has_locations(graph))
        return;
    g_autoptr(cv_profile) left = cv_graph_is_rewritten(graph) ? cv_listed_stacks(listing) : NULL;
    const cv_profile *profile = left ? left : graph->profile;
    g_autofree cv_id *ids = left ? number_listed(graph->function_count, left->function_count)
                                 : g_memdup2(listing->ids, graph->node_count * sizeof(cv_id));
    g_autofree cv_id *listed = cv_ids_create(profile->location_count);
    cv_step steps[CV_MOST_STEPS];
    for (cv_id l = 0; l < profile->location_count; l++) {
        size_t count = left ? 0
                            : (profile->frame_count ? cv_graph_frame_steps
                                                    : cv_graph_flat_steps)(graph, l, steps);
        listed[l] = left ? profile->locations[l].function : listing->ids[steps[count - 1].function];
    }
    cv_json_put_truth(out, ",\n\"locations\": {\"by_line\": ", graph->grain.lines);
    cv_json_put_truth(out, ", \"knows_inlining\": ",
                      graph->profile->knows_inlining && (!left || graph->grain.inlined));
    cv_json_put_count(out, ", \"listed_calls\": ", graph->edge_count);
    g_string_append_c(out, ',');
    put_threads(out, profile);
    put_unlisted(out, profile, ids, graph->function_count);
    put_places(out, profile, ids, listed);
    put_tables(out, profile, "location");
    put_metrics(out, profile);
}

void cv_json_put_run(GString *out, const cv_run_figures *run)
{
    if (!run->known) {
        g_string_append(out, "\"run\": null");
        return;
    }
    cv_json_put_number(out, "\"run\": {\"status\": ", run->status);
    cv_json_put_number(out, ", \"wall_seconds\": ", run->wall_seconds);
    cv_json_put_number(out, ", \"user_seconds\": ", run->user_seconds);
    cv_json_put_number(out, ", \"system_seconds\": ", run->system_seconds);
    cv_json_put_count(out, ", \"peak_rss_bytes\": ", run->peak_rss_bytes);
    g_string_append_c(out, '}');
}

static void put_run_and_tables(GString *out, const cv_profile *run)
{
    g_autoptr(cv_profile) profile = cv_profile_copy_sorted(run, NULL);
    g_autofree cv_id *ids = cv_ids_create(profile->function_count);
    g_autofree cv_id *listed = cv_ids_create(profile->location_count);
    cv_json_put_run(out, &profile->run);
    cv_json_put_truth(out, ", \"knows_inlining\": ", profile->knows_inlining);
    g_string_append_c(out, ',');
    put_threads(out, profile);
    put_unlisted(out, profile, ids, 0);
    put_places(out, profile, ids, listed);
    put_tables(out, profile, "location");
    put_metrics(out, profile);
}

void cv_json_put_runs(GString *out, const cv_listing *mean, const GPtrArray *graphs)
{
    bool is_whole = !cv_graph_is_rewritten(mean->graph);
    const GPtrArray *runs = is_whole ? mean->graph->profile->runs : graphs;
    if (!runs || !runs->len)
        return;
    for (unsigned r = 0; r < runs->len; r++) {
        g_autoptr(cv_profile) left = is_whole ? NULL : cv_listed_run(mean, runs->pdata[r]);
        g_string_append(out, r ? ",\n{" : ",\n\"runs\": [\n{");
        put_run_and_tables(out, is_whole ? runs->pdata[r] : left);
    }
    g_string_append_c(out, ']');
}
