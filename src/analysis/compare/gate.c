/* The regression gate. */
#include "analysis/compare/noise.h"
#include "analysis/compare/stems.h"
#include "analysis/graph.h"
#include "callviz/names.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_NAME = 120 };

typedef struct {
    char *expression;    /* NULL for the whole */
    cv_pattern *pattern; /* likewise */
    double percent;
} rule;

struct cv_gate {
    rule *rules;
    size_t count;
    double floor_percent;
    double newly_seen; /* in the comparison that is being judged */
};

static bool parse_rule(rule *parsed, const char *text, GError **error)
{
    const char *equals = strrchr(text, '=');
    const char *number = equals ? equals + 1 : text;
    char *end = NULL;
    parsed->percent = g_ascii_strtod(number, &end);
    if (end == number || (*end && strcmp(end, "%") != 0) || !isfinite(parsed->percent) ||
        parsed->percent < 0 || equals == text) {
        g_set_error(error, CV_ERROR, CV_ERROR_USAGE,
                    "--fail-above %s: not a rule; give a percentage of 0 or more, as in 5, or a "
                    "pattern and one, as in '^parse=10'",
                    text);
        return false;
    }
    if (!equals)
        return true;
    parsed->expression = g_strndup(text, (size_t)(equals - text));
    parsed->pattern = cv_pattern_create("--fail-above", parsed->expression, error);
    return parsed->pattern != NULL;
}

cv_gate *cv_gate_create(char **rules, double floor_percent, GError **error)
{
    g_autoptr(cv_gate) gate = g_new0(cv_gate, 1);
    gate->floor_percent = floor_percent;
    gate->count = rules ? g_strv_length(rules) : 0;
    gate->rules = g_new0(rule, gate->count + 1);
    for (size_t i = 0; rules && i < gate->count; i++)
        if (!parse_rule(&gate->rules[i], rules[i], error))
            return NULL;
    return g_steal_pointer(&gate);
}

void cv_gate_destroy(cv_gate *gate)
{
    if (!gate)
        return;
    for (size_t i = 0; i < gate->count; i++) {
        g_free(gate->rules[i].expression);
        cv_pattern_destroy(gate->rules[i].pattern);
    }
    g_free(gate->rules);
    g_free(gate);
}

static bool matches(cv_pattern *pattern, const cv_comparison *comparison, cv_id f)
{
    const char *name = cv_graph_function(comparison->graph, f)->name;
    const char *old_name = comparison->functions[f].name_before;
    if (cv_pattern_matches_function(pattern, cv_graph_function(comparison->graph, f)) ||
        (old_name && old_name != name && cv_pattern_matches_name(pattern, old_name)))
        return true;
    cv_text origin = cv_origin_of(name);
    g_autofree char *plain = name[origin.length] ? g_strndup(origin.start, origin.length) : NULL;
    return plain && cv_pattern_matches_name(pattern, plain);
}

/* Puts the rule in `rules`, by function, where it applies and is the strictest so far. */
static bool apply_rule(const rule *own, cv_comparison *comparison, const rule **rules,
                       GError **error)
{
    cv_graph *graph = comparison->graph;
    bool any = false, any_left = false;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        if (!matches(own->pattern, comparison, f))
            continue;
        if (!rules[f] || own->percent < rules[f]->percent)
            rules[f] = own;
        any = true;
        any_left |= !comparison->functions[f].removed;
    }
    if (!cv_pattern_check(own->pattern, error))
        return false;
    if (!any) {
        cv_graph_fail_unmatched(graph, "--fail-above", own->expression, error);
    } else if (!any_left) {
        g_autofree char *message = g_strdup_printf(
            "--fail-above %s matches only functions that the new profile lacks; if they were "
            "renamed, change the rule",
            own->expression);
        cv_warnings_add(graph->warnings, "rule-removed", message, true);
    }
    return any;
}

/* Says in which file, as a static function's name may not be the only one. */
static char *describe_function(const cv_function *function)
{
    g_autofree char *name = cv_short_name_text(function->name);
    g_autofree char *cut = g_utf8_substring(name, 0, MIN(LONGEST_NAME, g_utf8_strlen(name, -1)));
    if (function->file)
        return g_strdup_printf("%s (%s)", cut, cv_path_tail(function->file, 1));
    return g_steal_pointer(&cut);
}

static int digits_for(double cost)
{
    return cost >= 1e4 ? 15 : 4;
}

static double shown(double cost)
{
    return cost >= 1e4 ? round(cost) : cost;
}

static double unseen_in_mean_run(const cv_side *side)
{
    double sum = 0;
    for (size_t r = 0; r < MAX(side->run_count, 1); r++) {
        const cv_profile *run = (side->run_count ? side->runs[r] : side->graph)->profile;
        sum += cv_profile_unseen_seconds(run, &run->run);
    }
    return sum / (double)MAX(side->run_count, 1);
}

static bool has_one_format(const cv_comparison *comparison)
{
    return strcmp(comparison->sides[0].graph->profile->format.name,
                  comparison->sides[1].graph->profile->format.name) == 0;
}

/* The CPU time that only the new side's profiler can see, such as the kernel's. */
static double newly_seen(const cv_comparison *comparison)
{
    if (has_one_format(comparison))
        return 0;
    double more =
        unseen_in_mean_run(&comparison->sides[0]) - unseen_in_mean_run(&comparison->sides[1]);
    return more > 0 ? more : 0;
}

static double allowed_growth(const cv_gate *gate, const cv_comparison *comparison,
                             const cv_change *change, double percent)
{
    return MAX(percent * change->before, gate->floor_percent * comparison->whole.before) / 100;
}

static bool fails(const cv_gate *gate, const cv_change *change, double allowed)
{
    return cv_grew_by_over(change->before + gate->newly_seen, change->after,
                           fmax(allowed, change->noise));
}

/* `function` is NULL for the whole. */
static void judge_growth(const cv_gate *gate, cv_comparison *comparison,
                         const cv_function *function, const cv_change *change, double percent)
{
    double before = change->before, after = change->after;
    double least = allowed_growth(gate, comparison, change, percent);
    if (!cv_grew_by_over(before, after, least))
        return;
    const char *unit = comparison->graph->metric->unit;
    g_autofree char *subject = function ? describe_function(function) : g_strdup("the whole cost");
    GString *text = g_string_new(subject);
    if (before > 0)
        g_string_append_printf(text, " grew by %.1f%%,", 100 * (after - before) / before);
    else
        g_string_append(text, " grew");
    g_string_append_printf(text, " from %.*g to %.*g %s", digits_for(before), shown(before),
                           digits_for(after), shown(after), unit);
    bool is_real = isnan(change->noise) || cv_grew_by_over(before, after, change->noise);
    if (is_real && fails(gate, change, least)) {
        g_string_append_printf(text, "; the limit is %g%%", percent);
        g_ptr_array_add(comparison->regressions, g_string_free(text, FALSE));
        return;
    }
    if (is_real) {
        g_string_append_printf(text,
                               ", which passes because the old side's profiler missed %.3g seconds "
                               "that the new one's sees; save the baseline again",
                               gate->newly_seen);
        cv_warnings_add(comparison->graph->warnings, "mixed-coverage", text->str, true);
        g_string_free(text, TRUE);
        return;
    }
    g_string_append_printf(text,
                           ", which passes because it is within the noise of %.*g; for a sharper "
                           "gate, profile for longer or give more runs with --runs or --repeats",
                           digits_for(change->noise), shown(change->noise));
    cv_warnings_add(comparison->graph->warnings, "within-noise", text->str, true);
    g_string_free(text, TRUE);
}

static int compare_by_growth(const void *left, const void *right, void *data)
{
    const cv_comparison *comparison = data;
    cv_id first = *(const cv_id *)left, second = *(const cv_id *)right;
    const cv_change *a = &comparison->functions[first].absolute_total;
    const cv_change *b = &comparison->functions[second].absolute_total;
    if (a->after - a->before != b->after - b->before)
        return a->after - a->before > b->after - b->before ? -1 : 1;
    return cv_function_compare(cv_graph_function(comparison->graph, first),
                               cv_graph_function(comparison->graph, second));
}

/* perf's own names lose some inlined functions, split others, and spell many differently. And one
 * profiler finds frames that another does not: after a tail call, or at the top of a deep stack. */
static bool may_be_misnamed(const cv_comparison *comparison, cv_id f)
{
    const cv_graph *before = comparison->sides[0].graph, *after = comparison->sides[1].graph;
    const char *name = cv_graph_function(comparison->graph, f)->name;
    bool has_perfs_names = !before->has_lines && after->has_lines;
    if (!before->profile->unwound || (!has_perfs_names && has_one_format(comparison)))
        return false;
    return comparison->functions[f].added || cv_is_start_up(name) ||
           (has_perfs_names && strpbrk(name, "(<:"));
}

/* Growth that the whole does not bear out may be cost that the old side gave to another name. */
static cv_change growth_to_judge(const cv_comparison *comparison, cv_id f)
{
    cv_change change = comparison->functions[f].absolute_total;
    const cv_change *whole = &comparison->whole;
    if (may_be_misnamed(comparison, f)) {
        change.before = MAX(change.before, change.after - MAX(whole->after - whole->before, 0));
        change.noise = fmax(change.noise, whole->noise);
    }
    return change;
}

/* The growth that a function's calls bring from callees that have failed its own rule. */
static double growth_passed_on(const cv_comparison *comparison, const rule **failed, cv_id f)
{
    const cv_graph *graph = comparison->graph;
    double old_whole = comparison->options.shares ? comparison->whole.before : 1;
    double new_whole = comparison->options.shares ? comparison->whole.after : 1;
    double growth = 0;
    for (cv_id a = graph->first_out[f]; a < graph->first_out[f + 1]; a++) {
        cv_id callee = graph->edges[a].callee, cycle = graph->nodes[f].cycle;
        bool recurs = callee == f || (cycle != CV_NONE && cycle == graph->nodes[callee].cycle);
        const cv_change *edge = &comparison->edges[a];
        if (!recurs && failed[callee] == failed[f])
            growth += fmax(edge->after * new_whole - edge->before * old_whole, 0);
    }
    return growth;
}

/* A rule that matches a slower function's callers too would name the one regression at every level,
 * so they are left out. Callees are judged first, and the first to fail is always named. */
static void judge_functions(const cv_gate *gate, cv_comparison *comparison, const rule **rules)
{
    const cv_graph *graph = comparison->graph;
    g_autofree cv_id *named = g_new(cv_id, graph->node_count + 1);
    g_autofree const rule **failed = g_new0(const rule *, graph->node_count + 1);
    size_t count = 0;
    for (uint32_t i = graph->function_count; i-- > 0;) {
        cv_id f = graph->order[i];
        if (!rules[f])
            continue;
        cv_change change = growth_to_judge(comparison, f);
        double allowed = allowed_growth(gate, comparison, &change, rules[f]->percent);
        if (fails(gate, &change, allowed)) {
            failed[f] = rules[f];
            change.after -= growth_passed_on(comparison, failed, f);
            if (!fails(gate, &change, allowed))
                continue;
        }
        named[count++] = f;
    }
    qsort_r(named, count, sizeof *named, compare_by_growth, comparison);
    for (size_t i = 0; i < count; i++) {
        cv_change change = growth_to_judge(comparison, named[i]);
        judge_growth(gate, comparison, cv_graph_function(graph, named[i]), &change,
                     rules[named[i]]->percent);
    }
}

/* A profile that lacks part of its cost looks faster than it was. */
static bool check_whole(const cv_comparison *comparison, GError **error)
{
    const cv_graph *graph = comparison->graph;
    if (comparison->whole.before == 0 || comparison->whole.after == 0) {
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "--fail-above: the %s profile is empty (it holds no %s), so the gate cannot "
                    "pass; check that the program ran, and give it more work",
                    comparison->whole.after == 0 ? "new" : "old", graph->metric->name);
        return false;
    }
    for (unsigned i = 0; i < graph->warnings->len; i++) {
        const cv_warning *warning = &g_array_index(graph->warnings, cv_warning, i);
        if (g_str_equal(warning->code, "truncated-input") ||
            g_str_equal(warning->code, "no-samples")) {
            g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                        "--fail-above: the gate cannot pass on part of a profile: %s",
                        warning->message);
            return false;
        }
    }
    return true;
}

static bool has_warning(const cv_graph *graph, const char *code)
{
    for (unsigned i = 0; i < graph->warnings->len; i++)
        if (g_str_equal(g_array_index(graph->warnings, cv_warning, i).code, code))
            return true;
    return false;
}

/* Where stacks break off, a function's total is too low by an amount that nobody knows. */
static bool check_stacks(const rule *own, const cv_comparison *comparison, GError **error)
{
    for (int side = 0; side < 2; side++) {
        const cv_graph *graph = comparison->sides[side].graph;
        if (has_warning(graph, "truncated-stacks") ||
            (graph->profile->unwound && has_warning(graph, "no-calls") &&
             !has_warning(comparison->sides[!side].graph, "no-calls")))
            return cv_fail(error,
                           "--fail-above %s: the gate cannot judge a function's total, as the %s "
                           "profile's stacks are broken or missing; record it again with whole "
                           "stacks, or give only a limit for the whole",
                           own->expression, side ? "new" : "old");
    }
    return true;
}

/* A program that fails early looks fast. */
static bool check_status(const cv_comparison *comparison, GError **error)
{
    const cv_run_figures *run = &comparison->sides[1].graph->profile->run;
    return !run->known || run->status == 0 || comparison->regressions->len ||
           cv_fail(error,
                   "--fail-above: the new profile's run ended with status %d, so the gate cannot "
                   "pass; record a run that succeeds",
                   run->status);
}

bool cv_gate_judge(cv_gate *gate, cv_comparison *comparison, GError **error)
{
    if (!gate->count)
        return true;
    if (!check_whole(comparison, error))
        return false;
    const cv_graph *graph = comparison->graph;
    double whole_limit = INFINITY;
    g_autofree const rule **rules = g_new0(const rule *, graph->node_count + 1);
    bool all_apply = true;
    for (const rule *own = gate->rules; own < gate->rules + gate->count; own++)
        if (own->pattern)
            all_apply &= check_stacks(own, comparison, all_apply ? error : NULL) &&
                         apply_rule(own, comparison, rules, all_apply ? error : NULL);
        else
            whole_limit = MIN(whole_limit, own->percent);
    gate->newly_seen = newly_seen(comparison);
    if (isfinite(whole_limit))
        judge_growth(gate, comparison, NULL, &comparison->whole, whole_limit);
    judge_functions(gate, comparison, rules);
    return all_apply && check_status(comparison, error);
}
