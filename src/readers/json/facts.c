/* A saved profile's "facts" or "locations": its threads, metrics, lines and inlined frames. */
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

static bool are_sound_locations(const cv_json_facts *facts, uint32_t functions)
{
    uint32_t count = cv_json_length(facts->location_line);
    if (!are_ids(facts->location_function, count, functions, REQUIRED) ||
        !are_ids(facts->location_listed, count, functions, OPTIONAL) ||
        !are_ids(facts->location_file, count, cv_json_length(facts->files), OPTIONAL) ||
        !are_ids(facts->location_line, count, UINT32_MAX, OPTIONAL) ||
        !are_ids(facts->location_inlined_into, count, count, OPTIONAL))
        return false;
    for (cv_id l = 0; l < count; l++)
        if (id_at(facts->location_inlined_into, l) != CV_NONE &&
            id_at(facts->location_inlined_into, l) >= l)
            return false;
    return true;
}

static bool are_sound(const cv_json_facts *facts, uint32_t functions)
{
    if (facts->location_line && !are_sound_locations(facts, functions))
        return false;
    uint32_t places = facts->location_line ? facts->location_line->len : functions;
    uint32_t threads = cv_json_length(facts->threads), rows = cv_json_length(facts->row_calls);
    uint32_t edges = cv_json_length(facts->edge_count), nodes = cv_json_length(facts->node_calls);
    if (!are_ids(facts->row_thread, rows, threads, OPTIONAL) ||
        !are_ids(facts->row_function, rows, places, REQUIRED) ||
        !are_ids(facts->edge_thread, edges, threads, OPTIONAL) ||
        !are_ids(facts->edge_caller, edges, places, REQUIRED) ||
        !are_ids(facts->edge_callee, edges, places, REQUIRED) ||
        !are_ids(facts->node_thread, nodes, threads, OPTIONAL) ||
        !are_ids(facts->node_parent, nodes, nodes, OPTIONAL) ||
        !are_ids(facts->node_function, nodes, places, REQUIRED))
        return false;
    for (cv_id n = 0; n < nodes; n++) {
        cv_id parent = id_at(facts->node_parent, n);
        if (parent != CV_NONE &&
            (parent >= n || id_at(facts->node_thread, parent) != id_at(facts->node_thread, n)))
            return false;
    }
    return true;
}

static const cv_json_metric *find_shown_metric(const cv_json_document *document,
                                               const cv_json_facts *facts)
{
    for (uint32_t m = 0; m < cv_json_length(facts->metrics); m++) {
        const cv_json_metric *metric = &g_array_index(facts->metrics, cv_json_metric, m);
        if (metric->name == document->metric && metric->unit == document->unit)
            return metric;
    }
    return NULL;
}

bool cv_json_facts_are_sound(const cv_json_document *document, const cv_json_facts *facts,
                             uint32_t function_count)
{
    return find_shown_metric(document, facts) && are_sound(facts, function_count);
}

/* Cost that belongs to no function goes to the last of `sums`, number `count`. */
static void add_selves(const cv_json_facts *facts, const GArray *places, const GArray *costs,
                       double *sums, uint32_t count)
{
    for (uint32_t i = 0; i < cv_json_length(places); i++) {
        cv_id place = id_at(places, i);
        sums[facts->location_line ? MIN(id_at(facts->location_listed, place), count) : place] +=
            cost_at(costs, i);
    }
}

/* "calls" was all that said who calls whom, so scripts edit it. */
static bool calls_agree(const cv_json_document *document, const cv_json_facts *facts)
{
    uint64_t listed = 0, held = 0;
    for (uint32_t i = 0; i < cv_json_length(document->calls); i++)
        listed = cv_count_add(listed, g_array_index(document->calls, cv_json_call, i).count);
    for (uint32_t e = 0; e < cv_json_length(facts->edge_count); e++)
        held = cv_count_add(held, count_at(facts->edge_count, e));
    for (uint32_t n = 0; n < cv_json_length(facts->node_calls); n++)
        if (id_at(facts->node_parent, n) != CV_NONE)
            held = cv_count_add(held, count_at(facts->node_calls, n));
    return facts->listed_calls == cv_json_length(document->calls) && listed == held;
}

bool cv_json_facts_agree(const cv_json_document *document, const cv_json_facts *facts,
                         const double *selves)
{
    uint32_t shown = cv_json_length(document->functions);
    uint32_t count = shown + cv_json_length(facts->functions);
    const cv_json_metric *metric = find_shown_metric(document, facts);
    if (!cv_json_facts_are_sound(document, facts, count) ||
        (facts->location_line && !calls_agree(document, facts)))
        return false;
    g_autofree double *sums = g_new0(double, count + 1);
    add_selves(facts, facts->row_function, metric->row_self, sums, count);
    add_selves(facts, facts->node_function, metric->node_self, sums, count);
    for (cv_id f = 0; f < count; f++) {
        const cv_json_function *function =
            f < shown ? &g_array_index(document->functions, cv_json_function, f)
                      : &g_array_index(facts->functions, cv_json_function, f - shown);
        if (function->id != f || !cv_json_costs_agree(sums[f], f < shown ? selves[f] : 0))
            return false;
    }
    return sums[count] == 0;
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
    id_list places, threads, flat, edges, frames;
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
static void count_in_flat(cv_profile *profile, cv_id thread, cv_id location, uint64_t calls)
{
    if (calls != CV_UNKNOWN)
        cv_profile_add_flat(profile, thread, location, calls);
}

static id_list add_places(const cv_json_document *document, const cv_json_facts *facts)
{
    cv_profile *profile = document->reading->profile;
    uint32_t count = facts->location_line ? facts->location_line->len : profile->function_count;
    id_list places = {cv_ids_create(count), count};
    for (cv_id i = 0; i < count; i++) {
        if (!facts->location_line) {
            places.ids[i] = cv_json_location_of(document, i);
            continue;
        }
        cv_id file = id_at(facts->location_file, i), line = id_at(facts->location_line, i);
        places.ids[i] = cv_profile_add_location(
            profile, id_at(facts->location_function, i),
            file == CV_NONE ? NULL : g_array_index(facts->files, const char *, file),
            line == CV_NONE ? 0 : line, look_up(places, facts->location_inlined_into, i));
    }
    return places;
}

static tables add_tables(const cv_json_document *document, const cv_json_facts *facts)
{
    cv_profile *profile = document->reading->profile;
    tables t = {add_places(document, facts), ids_for(facts->threads), ids_for(facts->row_calls),
                ids_for(facts->edge_count), ids_for(facts->node_calls)};
    for (uint32_t i = 0; i < t.threads.count; i++) {
        const cv_json_thread *thread = &g_array_index(facts->threads, cv_json_thread, i);
        t.threads.ids[i] = cv_profile_add_thread(
            profile, cv_text_of(thread->name), thread->id <= INT64_MAX ? (int64_t)thread->id : -1);
    }
    for (uint32_t i = 0; i < t.flat.count; i++)
        t.flat.ids[i] = cv_profile_add_flat(profile, look_up(t.threads, facts->row_thread, i),
                                            look_up(t.places, facts->row_function, i),
                                            count_at(facts->row_calls, i));
    for (uint32_t i = 0; i < t.edges.count; i++) {
        cv_id thread = look_up(t.threads, facts->edge_thread, i);
        cv_id callee = look_up(t.places, facts->edge_callee, i);
        uint64_t count = count_at(facts->edge_count, i);
        t.edges.ids[i] = cv_profile_add_edge(
            profile, thread, look_up(t.places, facts->edge_caller, i), callee, count);
        count_in_flat(profile, thread, callee, count);
    }
    for (uint32_t i = 0; i < t.frames.count; i++) {
        cv_id thread = look_up(t.threads, facts->node_thread, i);
        cv_id location = look_up(t.places, facts->node_function, i);
        uint64_t calls = count_at(facts->node_calls, i);
        t.frames.ids[i] = cv_profile_add_frame(
            profile, thread, look_up(t.frames, facts->node_parent, i), location, calls);
        count_in_flat(profile, thread, location, calls);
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
    metric->had_negatives = given->had_negatives == CV_JSON_TRUE;
    metric->period = cv_json_or_zero(given->period);
    metric->omitted = cv_json_or_zero(given->omitted);
    metric->overhead = cv_json_or_zero(given->overhead);
    add_column(profile, &metric->flat_self, given->row_self, t->flat);
    add_column(profile, &metric->flat_samples, given->row_samples, t->flat);
    add_column(profile, &metric->flat_total, given->row_total, t->flat);
    add_column(profile, &metric->edge_total, given->edge_total, t->edges);
    add_column(profile, &metric->frame_self, given->node_self, t->frames);
    add_column(profile, &metric->frame_samples, given->node_samples, t->frames);
}

bool cv_json_read_facts(cv_json_document *document, const cv_json_facts *facts, GError **error)
{
    cv_profile *profile = document->reading->profile;
    if (!cv_json_add_functions(document, facts->functions, error))
        return false;
    tables t = add_tables(document, facts);
    const cv_json_metric *shown = find_shown_metric(document, facts);
    profile->saved_by_line |= facts->by_line == CV_JSON_TRUE;
    profile->knows_inlining = facts->knows_inlining == CV_JSON_TRUE;
    for (uint32_t m = 0; m < facts->metrics->len; m++) {
        const cv_json_metric *given = &g_array_index(facts->metrics, cv_json_metric, m);
        add_metric(profile, given, &t);
        if (given == shown)
            profile->default_metric = profile->metric_count - 1;
    }
    g_free(t.threads.ids);
    g_free(t.places.ids);
    g_free(t.flat.ids);
    g_free(t.edges.ids);
    g_free(t.frames.ids);
    return true;
}
