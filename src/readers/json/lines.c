/* The "lines" of a saved profile that has neither stacks nor "locations". */
#include "readers/json/document.h"

/* Moves up to `cost` from one item of a column to another, and returns the share that went. */
static double move_cost(cv_profile *profile, cv_column *column, cv_id from, cv_id to, double cost)
{
    double held = cv_column_get(column, from);
    if (!(cost > 0) || held == 0)
        return 0;
    cost = cost > held * (1 - 1e-9) ? held : cost;
    column->values[from] -= cost;
    cv_profile_add_cost(profile, column, to, cost);
    return cost / held;
}

static cv_id locate(cv_profile *profile, const cv_json_line *line)
{
    return cv_profile_add_location(profile, (cv_id)line->function, line->file, (uint32_t)line->line,
                                   CV_NONE);
}

static void place_call(const cv_json_document *document, cv_metric *metric,
                       const cv_json_line_call *call)
{
    cv_profile *profile = document->reading->profile;
    const cv_json_line *line = &g_array_index(document->lines, cv_json_line, call->from);
    cv_id callee = cv_json_location_of(document, (cv_id)call->callee);
    cv_id whole = cv_profile_add_edge(
        profile, CV_NONE, cv_json_location_of(document, (cv_id)line->function), callee, CV_UNKNOWN);
    uint64_t held = profile->edges[whole].count;
    uint64_t count =
        held == CV_UNKNOWN || call->count == CV_UNKNOWN ? CV_UNKNOWN : MIN(held, call->count);
    profile->edges[whole].count -= count == CV_UNKNOWN ? 0 : count;
    cv_id part = cv_profile_add_edge(profile, CV_NONE, locate(profile, line), callee, count);
    move_cost(profile, &metric->edge_total, whole, part, call->total);
}

void cv_json_place_on_lines(const cv_json_document *document, cv_metric *metric)
{
    cv_profile *profile = document->reading->profile;
    for (uint32_t i = 0; !profile->saved_by_line && i < cv_json_length(document->lines); i++) {
        const cv_json_line *line = &g_array_index(document->lines, cv_json_line, i);
        if (line->function == CV_NONE)
            continue;
        cv_id whole = cv_profile_add_flat(profile, CV_NONE,
                                          profile->functions[line->function].location, CV_UNKNOWN);
        cv_id part = cv_profile_add_flat(profile, CV_NONE, locate(profile, line), CV_UNKNOWN);
        double share = move_cost(profile, &metric->flat_self, whole, part, line->self);
        move_cost(profile, &metric->flat_samples, whole, part,
                  share * cv_column_get(&metric->flat_samples, whole));
    }
    for (uint32_t i = 0; !profile->saved_by_line && i < cv_json_length(document->line_calls); i++) {
        const cv_json_line_call *call = &g_array_index(document->line_calls, cv_json_line_call, i);
        if (call->callee != CV_NONE)
            place_call(document, metric, call);
    }
}
