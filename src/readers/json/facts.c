/* A saved profile's "facts": its threads, its other metrics, and its totals before capping. */
#include "readers/json/document.h"

static uint64_t count_at(const GArray *list, uint32_t index)
{
    return g_array_index(list, uint64_t, index);
}

static cv_id id_at(const GArray *list, uint32_t index)
{
    return (cv_id)MIN(count_at(list, index), CV_NONE);
}

static double cost_at(const GArray *list, uint32_t index)
{
    return index < cv_json_length(list) ? cv_json_or_zero(g_array_index(list, double, index)) : 0;
}

typedef enum { REQUIRED, OPTIONAL } presence;

static bool are_ids(const GArray *list, uint32_t length, uint32_t id_count, presence need)
{
    if (cv_json_length(list) != length)
        return false;
    for (uint32_t i = 0; i < length; i++)
        if (count_at(list, i) >= id_count && (need == REQUIRED || count_at(list, i) != CV_UNKNOWN))
            return false;
    return true;
}

static bool are_sound(const cv_json_facts *facts, uint32_t functions)
{
    uint32_t threads = cv_json_length(facts->threads), rows = cv_json_length(facts->row_calls);
    uint32_t edges = cv_json_length(facts->edge_count), nodes = cv_json_length(facts->node_calls);
    if (!are_ids(facts->row_thread, rows, threads, OPTIONAL) ||
        !are_ids(facts->row_function, rows, functions, REQUIRED) ||
        !are_ids(facts->edge_thread, edges, threads, OPTIONAL) ||
        !are_ids(facts->edge_caller, edges, functions, REQUIRED) ||
        !are_ids(facts->edge_callee, edges, functions, REQUIRED) ||
        !are_ids(facts->node_thread, nodes, threads, OPTIONAL) ||
        !are_ids(facts->node_parent, nodes, nodes, OPTIONAL) ||
        !are_ids(facts->node_function, nodes, functions, REQUIRED))
        return false;
    for (cv_id n = 0; n < nodes; n++) {
        cv_id parent = id_at(facts->node_parent, n);
        if (parent != CV_NONE &&
            (parent >= n || id_at(facts->node_thread, parent) != id_at(facts->node_thread, n)))
            return false;
    }
    return true;
}

static const cv_json_metric *find_shown_metric(const cv_json_document *document)
{
    for (uint32_t m = 0; m < cv_json_length(document->facts.metrics); m++) {
        const cv_json_metric *metric = &g_array_index(document->facts.metrics, cv_json_metric, m);
        if (metric->name == document->metric && metric->unit == document->unit)
            return metric;
    }
    return NULL;
}

bool cv_json_facts_agree(const cv_json_document *document, const double *selves)
{
    const cv_json_facts *facts = &document->facts;
    uint32_t shown = cv_json_length(document->functions);
    uint32_t count = shown + cv_json_length(facts->functions);
    const cv_json_metric *metric = find_shown_metric(document);
    if (!metric || !are_sound(facts, count))
        return false;
    g_autofree double *sums = g_new0(double, count + 1);
    for (uint32_t r = 0; r < cv_json_length(facts->row_function); r++)
        sums[id_at(facts->row_function, r)] += cost_at(metric->row_self, r);
    for (uint32_t n = 0; n < cv_json_length(facts->node_function); n++)
        sums[id_at(facts->node_function, n)] += cost_at(metric->node_self, n);
    for (cv_id f = 0; f < count; f++) {
        const cv_json_function *function =
            f < shown ? &g_array_index(document->functions, cv_json_function, f)
                      : &g_array_index(facts->functions, cv_json_function, f - shown);
        if (function->id != f || !cv_json_costs_agree(sums[f], f < shown ? selves[f] : 0))
            return false;
    }
    return true;
}

bool cv_json_parse_totals_source(const char *name, cv_totals_source *source)
{
    if (g_strcmp0(name, "counts") == 0)
        *source = CV_TOTALS_FROM_COUNTS;
    else if (g_strcmp0(name, "edges") == 0)
        *source = CV_TOTALS_FROM_EDGES;
    else if (g_strcmp0(name, "given") == 0)
        *source = CV_TOTALS_GIVEN;
    else
        return false;
    return true;
}

/* For each of the file's items, its id in the profile. */
typedef struct {
    cv_id *ids;
    uint32_t count;
} id_list;

typedef struct {
    id_list threads, rows, edges, nodes;
} tables;

static id_list ids_for(const GArray *list)
{
    return (id_list){g_new0(cv_id, cv_json_length(list) + 1), cv_json_length(list)};
}

static cv_id look_up(id_list known, const GArray *list, uint32_t index)
{
    return id_at(list, index) == CV_NONE ? CV_NONE : known.ids[id_at(list, index)];
}

/* The file's rows hold only calls that nothing else counts, but a reader's must hold them all. */
static void count_in_row(cv_profile *profile, cv_id thread, cv_id function, uint64_t calls)
{
    if (calls != CV_UNKNOWN)
        cv_profile_add_flat(profile, thread, function, calls);
}

static tables add_tables(cv_profile *profile, const cv_json_facts *facts)
{
    tables t = {ids_for(facts->threads), ids_for(facts->row_calls), ids_for(facts->edge_count),
                ids_for(facts->node_calls)};
    for (uint32_t i = 0; i < t.threads.count; i++) {
        const cv_json_thread *thread = &g_array_index(facts->threads, cv_json_thread, i);
        t.threads.ids[i] = cv_profile_add_thread(
            profile, cv_text_of(thread->name), thread->id <= INT64_MAX ? (int64_t)thread->id : -1);
    }
    for (uint32_t i = 0; i < t.rows.count; i++)
        t.rows.ids[i] =
            cv_profile_add_flat(profile, look_up(t.threads, facts->row_thread, i),
                                id_at(facts->row_function, i), count_at(facts->row_calls, i));
    for (uint32_t i = 0; i < t.edges.count; i++) {
        cv_id thread = look_up(t.threads, facts->edge_thread, i), f = id_at(facts->edge_callee, i);
        uint64_t count = count_at(facts->edge_count, i);
        t.edges.ids[i] =
            cv_profile_add_edge(profile, thread, id_at(facts->edge_caller, i), f, count);
        count_in_row(profile, thread, f, count);
    }
    for (uint32_t i = 0; i < t.nodes.count; i++) {
        cv_id thread = look_up(t.threads, facts->node_thread, i),
              f = id_at(facts->node_function, i);
        uint64_t calls = count_at(facts->node_calls, i);
        t.nodes.ids[i] = cv_profile_add_frame(profile, thread,
                                              look_up(t.nodes, facts->node_parent, i), f, calls);
        count_in_row(profile, thread, f, calls);
    }
    return t;
}

static void add_column(cv_profile *profile, cv_column *column, const GArray *costs, id_list items)
{
    for (uint32_t i = 0; i < MIN(items.count, cv_json_length(costs)); i++)
        cv_profile_add_cost(profile, column, items.ids[i], cost_at(costs, i));
}

static void add_metric(cv_profile *profile, const cv_json_metric *given, const tables *t)
{
    cv_metric *metric =
        cv_profile_add_metric(profile, cv_text_of(given->name), cv_text_of(given->unit));
    cv_json_parse_totals_source(given->totals_from, &metric->totals);
    metric->given_estimates = given->estimated == CV_JSON_TRUE;
    metric->sampled = given->sampled == CV_JSON_TRUE;
    metric->period = cv_json_or_zero(given->period);
    metric->omitted = cv_json_or_zero(given->omitted);
    metric->overhead = cv_json_or_zero(given->overhead);
    add_column(profile, &metric->flat_self, given->row_self, t->rows);
    add_column(profile, &metric->flat_samples, given->row_samples, t->rows);
    add_column(profile, &metric->flat_total, given->row_total, t->rows);
    add_column(profile, &metric->edge_total, given->edge_total, t->edges);
    add_column(profile, &metric->frame_self, given->node_self, t->nodes);
    add_column(profile, &metric->frame_samples, given->node_samples, t->nodes);
}

bool cv_json_read_facts(cv_json_document *document, GError **error)
{
    cv_profile *profile = document->reading->profile;
    const cv_json_facts *facts = &document->facts;
    if (!cv_json_add_functions(document, facts->functions, error))
        return false;
    tables t = add_tables(profile, facts);
    const cv_json_metric *shown = find_shown_metric(document);
    for (uint32_t m = 0; m < facts->metrics->len; m++) {
        const cv_json_metric *given = &g_array_index(facts->metrics, cv_json_metric, m);
        add_metric(profile, given, &t);
        if (given == shown)
            profile->default_metric = profile->metric_count - 1;
    }
    g_free(t.threads.ids);
    g_free(t.rows.ids);
    g_free(t.edges.ids);
    g_free(t.nodes.ids);
    return true;
}
