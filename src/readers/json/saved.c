/* callviz's own JSON, which docs/json.md describes. */
#include "analysis/graph.h"
#include "readers/json/document.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    cv_json_document *document;
    cv_profile *profile;
    cv_json_function *functions;
    cv_json_call *calls;
    cv_json_frame *tree;
    uint32_t function_count, call_count, frame_count;
    cv_index ids;
    double *selves; /* by function */
    cv_metric *metric;
} saved;

/* Finds the place of the function with that id. If there is none, `place` becomes it. */
static cv_id find_id(saved *s, uint64_t id, cv_id place)
{
    if (place == CV_NONE && id < s->function_count && s->functions[id].id == id)
        return (cv_id)id;
    cv_index_search search = cv_index_start(&s->ids, cv_hash_numbers(id, 0));
    for (cv_id known; (known = cv_index_next(&s->ids, &search)) != CV_NONE;)
        if (s->functions[known].id == id)
            return known;
    if (place != CV_NONE)
        cv_index_insert(&s->ids, &search, place);
    return place;
}

static bool resolve(saved *s, uint64_t *id)
{
    *id = *id == CV_UNKNOWN ? CV_NONE : find_id(s, *id, CV_NONE);
    return *id != CV_NONE;
}

/* A line of no function, and a call from no line, are given the id CV_NONE and left out. */
static void resolve_lines(saved *s)
{
    GArray *lines = s->document->lines, *calls = s->document->line_calls;
    for (uint32_t i = 0; i < cv_json_length(lines); i++) {
        cv_json_line *line = &g_array_index(lines, cv_json_line, i);
        if (!resolve(s, &line->function) || line->line == 0 || line->line > UINT32_MAX)
            line->function = CV_NONE;
    }
    for (uint32_t i = 0; i < cv_json_length(calls); i++) {
        cv_json_line_call *call = &g_array_index(calls, cv_json_line_call, i);
        if (!resolve(s, &call->callee) || call->from >= cv_json_length(lines) ||
            g_array_index(lines, cv_json_line, call->from).function == CV_NONE)
            call->callee = CV_NONE;
    }
}

/* Turns the ids in calls and the tree into places among the functions. */
static bool resolve_ids(saved *s, GError **error)
{
    const cv_input *input = s->document->reading->input;
    for (cv_id f = 0; f < s->function_count; f++) {
        uint64_t id = s->functions[f].id =
            s->functions[f].id == CV_UNKNOWN ? f : s->functions[f].id;
        if (find_id(s, id, f) != f)
            return cv_input_fail(input, error,
                                 "two functions have the id %" PRIu64 "; give each its own", id);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < s->call_count; i++) {
        if (resolve(s, &s->calls[i].caller) && resolve(s, &s->calls[i].callee))
            s->calls[kept++] = s->calls[i];
        else if (!s->document->cut_short)
            return cv_input_fail(input, error,
                                 "item %u of \"calls\" has a caller or callee that is the id of no "
                                 "function; correct it, or save the profile again",
                                 i);
    }
    s->call_count = kept;
    if (s->document->calls)
        g_array_set_size(s->document->calls, kept);
    resolve_lines(s);
    for (uint32_t i = 0; i < s->frame_count; i++) {
        uint64_t parent = s->tree[i].parent;
        if (resolve(s, &s->tree[i].function) && (parent == CV_UNKNOWN || parent < i))
            continue;
        if (!s->document->cut_short)
            return cv_input_fail(input, error,
                                 "item %u of \"tree\" needs a function's id, and a parent that is "
                                 "null or an earlier item; correct it, or save the profile again",
                                 i);
        s->frame_count = 0;
    }
    return true;
}

static void warn_of_edit(const saved *s, const char *what)
{
    if (!s->document->cut_short)
        cv_profile_warn(s->profile, "inconsistent-input",
                        "%s: %s; if the file was edited by mistake, save the profile again",
                        cv_input_name(s->document->reading->input), what);
}

/* Sets `selves`. The functions' own figures prevail over a tree that disagrees with them. */
static void settle_selves(saved *s)
{
    s->selves = g_new0(double, s->function_count + 1);
    for (uint32_t b = 0; b < s->frame_count; b++)
        s->selves[s->tree[b].function] += cv_json_or_zero(s->tree[b].self);
    bool agrees = true;
    for (cv_id f = 0; f < s->function_count; f++)
        if (!isnan(s->functions[f].self)) {
            agrees &= cv_json_costs_agree(s->selves[f], s->functions[f].self);
            s->selves[f] = s->functions[f].self;
        }
    if (s->frame_count && !agrees) {
        warn_of_edit(s, "\"tree\" does not add up to the functions' self costs, so it is ignored");
        s->frame_count = 0;
    }
}

/* What no function accounts for stays in the whole, so that shares remain true. */
static double omitted_cost(const saved *s)
{
    double omitted = cv_json_or_zero(s->document->omitted), listed = 0, total = s->document->total;
    for (cv_id f = 0; f < s->function_count; f++)
        listed += s->selves[f];
    if (isnan(total) || cv_json_costs_agree(listed + omitted, total))
        return omitted;
    warn_of_edit(s,
                 listed + omitted < total
                     ? "\"total\" is over the sum of the self costs, so the rest counts as omitted"
                     : "\"total\" is under the sum of the self costs, so the sum is used");
    return MAX(omitted, total - listed);
}

/* Where the file does not say, or has lost part of itself, it is taken at its word if it can be. */
static cv_totals_source choose_totals_source(const saved *s)
{
    cv_totals_source source = CV_TOTALS_FROM_COUNTS;
    if (!s->document->cut_short && cv_json_parse_totals_source(s->document->totals_from, &source))
        return source;
    bool functions_have_totals = true, calls_have_totals = false, any_between = false;
    for (cv_id f = 0; f < s->function_count; f++)
        functions_have_totals &= !isnan(s->functions[f].total);
    for (uint32_t i = 0; i < s->call_count; i++) {
        calls_have_totals |= !isnan(s->calls[i].total);
        any_between |= s->calls[i].caller != s->calls[i].callee;
    }
    bool is_estimated = g_strcmp0(s->document->totals, "estimated") == 0;
    if (functions_have_totals && (calls_have_totals || !any_between || !is_estimated))
        return CV_TOTALS_GIVEN;
    return calls_have_totals ? CV_TOTALS_FROM_EDGES : CV_TOTALS_FROM_COUNTS;
}

static void add_metric(saved *s, double omitted)
{
    const cv_json_document *document = s->document;
    cv_metric *metric = s->metric =
        cv_profile_add_metric(s->profile, cv_text_of(document->metric), cv_text_of(document->unit));
    metric->period = cv_json_or_zero(document->period);
    metric->omitted = omitted;
    metric->overhead = cv_json_or_zero(document->overhead);
    bool can_count = metric->period > 0 || s->function_count == 0;
    for (cv_id f = 0; f < s->function_count; f++)
        can_count |= !isnan(s->functions[f].samples);
    metric->sampled = can_count && !isnan(document->samples);
}

static double samples_behind(const saved *s, double self, double given)
{
    if (!s->metric->sampled)
        return 0;
    return isnan(given) && s->metric->period > 0 ? round(cv_json_or_zero(self) / s->metric->period)
                                                 : cv_json_or_zero(given);
}

static cv_id location_of(const saved *s, uint64_t function)
{
    return cv_json_location_of(s->document, (cv_id)function);
}

static void add_flat_and_edges(saved *s)
{
    cv_metric *metric = s->metric;
    metric->totals = choose_totals_source(s);
    metric->given_estimates =
        metric->totals != CV_TOTALS_FROM_COUNTS && g_strcmp0(s->document->totals, "estimated") == 0;
    for (cv_id f = 0; f < s->function_count; f++) {
        const cv_json_function *function = &s->functions[f];
        cv_id entry = cv_profile_add_flat(s->profile, CV_NONE, location_of(s, f), function->calls);
        cv_profile_add_cost(s->profile, &metric->flat_self, entry, s->selves[f]);
        cv_profile_add_cost(s->profile, &metric->flat_samples, entry,
                            samples_behind(s, s->selves[f], function->samples));
        if (metric->totals == CV_TOTALS_GIVEN)
            cv_profile_add_cost(s->profile, &metric->flat_total, entry,
                                cv_json_or_zero(function->total));
    }
    for (uint32_t i = 0; i < s->call_count; i++) {
        const cv_json_call *call = &s->calls[i];
        cv_id edge = cv_profile_add_edge(s->profile, CV_NONE, location_of(s, call->caller),
                                         location_of(s, call->callee), call->count);
        if (metric->totals != CV_TOTALS_FROM_COUNTS)
            cv_profile_add_cost(s->profile, &metric->edge_total, edge,
                                cv_json_or_zero(call->total));
    }
    cv_json_place_on_lines(s->document, metric);
}

/* A tracer counts, beside its tree, the calls that it had no room for there. */
static void add_calls_beside_tree(saved *s)
{
    g_auto(cv_edge_set) in_tree = {0};
    for (const cv_json_frame *frame = s->tree; frame < s->tree + s->frame_count; frame++)
        if (frame->parent != CV_UNKNOWN)
            cv_edge_set_join(&in_tree, &(cv_edge){.caller = (cv_id)s->tree[frame->parent].function,
                                                  .callee = (cv_id)frame->function,
                                                  .count = frame->calls});
    for (size_t i = 0; i < s->call_count; i++) {
        const cv_json_call *call = &s->calls[i];
        cv_id edge = cv_edge_set_find(&in_tree, (cv_id)call->caller, (cv_id)call->callee);
        uint64_t count = call->count,
                 known = edge == CV_NONE ? CV_UNKNOWN : in_tree.edges[edge].count;
        if (edge == CV_NONE || (count != CV_UNKNOWN && (known == CV_UNKNOWN || count > known)))
            cv_profile_add_edge(s->profile, CV_NONE, location_of(s, call->caller),
                                location_of(s, call->callee),
                                known == CV_UNKNOWN ? count : count - known);
    }
}

static void add_tree(saved *s)
{
    g_autofree cv_id *frames = g_new0(cv_id, s->frame_count + 1);
    for (uint32_t b = 0; b < s->frame_count; b++) {
        const cv_json_frame *frame = &s->tree[b];
        frames[b] = cv_profile_add_frame(
            s->profile, CV_NONE, frame->parent == CV_UNKNOWN ? CV_NONE : frames[frame->parent],
            location_of(s, frame->function), frame->calls);
        cv_profile_add_cost(s->profile, &s->metric->frame_self, frames[b],
                            cv_json_or_zero(frame->self));
        cv_profile_add_cost(s->profile, &s->metric->frame_samples, frames[b],
                            samples_behind(s, frame->self, frame->samples));
    }
    for (cv_id f = 0; f < s->function_count; f++)
        cv_profile_add_flat(s->profile, CV_NONE, location_of(s, f), s->functions[f].calls);
    add_calls_beside_tree(s);
}

/* A tree that thresholds have thinned no longer gives the totals. */
static bool totals_come_from_tree(const saved *s, double omitted)
{
    if (s->document->totals_from)
        return s->frame_count && strcmp(s->document->totals_from, "stacks") == 0;
    return s->frame_count && (omitted == 0 || choose_totals_source(s) != CV_TOTALS_GIVEN);
}

/* The finest tables that agree with the rest of the file, or NULL. */
static const cv_json_facts *choose_facts(const saved *s)
{
    const cv_json_document *document = s->document;
    if (document->cut_short)
        return NULL;
    if (document->locations.metrics && document->locations.location_line &&
        cv_json_facts_agree(document, &document->locations, s->selves))
        return &document->locations;
    if (document->locations.metrics)
        warn_of_edit(
            s, "\"locations\" does not agree with \"functions\" and \"calls\", so it is ignored");
    if (document->facts.metrics && cv_json_facts_agree(document, &document->facts, s->selves))
        return &document->facts;
    if (document->facts.metrics)
        warn_of_edit(s, "\"facts\" does not agree with \"functions\", so threads and other metrics "
                        "are ignored");
    return NULL;
}

static bool add_costs(saved *s, GError **error)
{
    settle_selves(s);
    double omitted = omitted_cost(s);
    const cv_json_facts *facts = choose_facts(s);
    if (facts && !cv_json_read_facts(s->document, facts, error))
        return false;
    if (!facts) {
        add_metric(s, omitted);
        (totals_come_from_tree(s, omitted) ? add_tree : add_flat_and_edges)(s);
    }
    if (s->document->runs && !s->document->cut_short &&
        !cv_json_read_runs(s->document, cv_profile_whole(s->profile)))
        warn_of_edit(s, "the profile is not the mean of its \"runs\", so those are ignored");
    if (s->document->filtered == CV_JSON_TRUE && !s->document->cut_short &&
        facts != &s->document->facts)
        s->document->reading->marks = cv_json_read_marks(s->document, s->frame_count);
    return true;
}

static bool is_derived(const cv_json_warning *warning)
{
    static const char *const codes[] = {"no-samples", "few-samples", "no-calls", "other-metrics",
                                        NULL};
    return warning->derived == CV_JSON_UNSAID ? g_strv_contains(codes, warning->code)
                                              : warning->derived == CV_JSON_TRUE;
}

static void add_description(const cv_json_document *document, cv_profile *profile)
{
    if (document->format)
        profile->format.name = document->format;
    profile->title = document->title;
    profile->unwound = document->unwound == CV_JSON_TRUE;
    for (uint32_t i = 0; i < cv_json_length(document->warnings); i++) {
        const cv_json_warning *warning = &g_array_index(document->warnings, cv_json_warning, i);
        if (warning->code && warning->message && !is_derived(warning))
            cv_warnings_add(profile->warnings, warning->code, warning->message, false);
    }
    profile->run = cv_json_run_figures(&document->run);
}

static void *items_of(const GArray *list)
{
    return list ? list->data : NULL;
}

bool cv_json_read_saved(cv_json_document *document, GError **error)
{
    saved s = {.document = document,
               .profile = document->reading->profile,
               .functions = items_of(document->functions),
               .calls = items_of(document->calls),
               .tree = items_of(document->tree),
               .function_count = cv_json_length(document->functions),
               .call_count = cv_json_length(document->calls),
               .frame_count = cv_json_length(document->tree)};
    add_description(document, s.profile);
    bool is_read = cv_json_add_functions(document, document->functions, error) &&
                   resolve_ids(&s, error) && add_costs(&s, error);
    cv_index_finish(&s.ids);
    g_free(s.selves);
    return is_read;
}
