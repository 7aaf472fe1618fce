/* What is wrong with a profile, and the cure. */
#include "analysis/graph.h"

#define MANY_UNROOTED 0.1
#define ENOUGH_SAMPLES 100
#define MANY_UNCALLED 0.2

G_GNUC_PRINTF(3, 4)
static void warn(cv_graph *graph, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cv_warnings_add(graph->warnings, code, message, true);
}

static void check_samples(cv_graph *graph)
{
    const char *cure = graph->profile->format.if_no_samples;
    if (graph->total == 0 && cure)
        warn(graph, "no-samples", "no time was sampled, so only call counts are shown; %s", cure);
    else if (graph->total == 0)
        warn(graph, "no-samples",
             "the profile holds no %s, so only its structure is shown; give the program more work",
             graph->metric->name);
    else if (graph->samples < ENOUGH_SAMPLES)
        warn(graph, "few-samples",
             "only %.0f sample%s, so a share may be off by %.0f points; run the program for "
             "longer, or add up several runs",
             graph->samples, round(graph->samples) == 1 ? "" : "s",
             MIN(100, 98 / sqrt(graph->samples)));
}

/* Advice on how to record is no use to someone for whom `callviz run` did that. */
static const char *cure_for_stacks(const cv_profile *profile, const char *usual)
{
    const char *after_run = profile->format.if_run_stacks_break;
    return profile->run.known && after_run ? after_run : usual;
}

static void check_calls(cv_graph *graph, const cv_selection *selection)
{
    /* A graph that is filtered already was saved so, and may have lost its calls that way. */
    if (cv_graph_has_calls(graph) || !graph->function_count ||
        (graph->filtered && !selection->thread && !selection->call_ratios))
        return;
    bool has_counts = false;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        uint64_t calls = graph->nodes[graph->order[i]].calls;
        has_counts |= calls != CV_UNKNOWN && calls > 0;
    }
    const cv_format *format = &graph->profile->format;
    const char *cure = has_counts && format->if_only_counts
                           ? format->if_only_counts
                           : cure_for_stacks(graph->profile, format->if_no_calls);
    warn(graph, "no-calls", "the profile does not say who calls whom, so totals are unknown; %s",
         cure ? cure : "record it with call stacks");
}

static void check_stacks(cv_graph *graph)
{
    double share = cv_graph_share(graph, graph->unrooted);
    const char *cure = cure_for_stacks(graph->profile, graph->profile->format.if_stacks_break);
    if (share >= MANY_UNROOTED)
        warn(graph, "truncated-stacks",
             "%.0f%% of stacks reach neither main nor a thread's start, so totals are too low; %s",
             100 * share, cure ? cure : "compile with -fno-omit-frame-pointer");
}

static void check_callers(cv_graph *graph)
{
    double share = cv_graph_share(graph, graph->uncalled);
    if (share >= MANY_UNCALLED)
        warn(graph, "unknown-callers",
             "%.0f%% of the cost hangs under functions whose callers were not recorded, as when a "
             "library calls back, so the totals of main and others are too low; a profiler that "
             "records stacks sees them",
             100 * share);
}

/* Sample counts and the cost that they stand for are one way of looking at the program. */
static bool says_the_same(const cv_metric *shown, const cv_metric *other)
{
    return shown->sampled &&
           (strcmp(other->name, "samples") == 0 ||
            (strcmp(shown->name, "samples") == 0 && strcmp(other->name, "wall time") == 0));
}

static void mention_other_metrics(cv_graph *graph)
{
    const cv_profile *profile = graph->profile;
    g_autoptr(GString) names = g_string_new(NULL);
    for (cv_id i = 0; i < profile->metric_count; i++)
        if (profile->metrics[i] != graph->metric &&
            !says_the_same(graph->metric, profile->metrics[i]))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   profile->metrics[i]->name);
    if (names->len)
        warn(graph, "other-metrics",
             "showing %s, but the profile also has %s; choose with --metric", graph->metric->name,
             names->str);
}

/* Not marked as derived, since a graph may be saved without its metric's description. */
static void check_signs(cv_graph *graph)
{
    if (!graph->metric->had_negatives)
        return;
    g_autofree char *message = g_strdup_printf(
        "some costs in %s are negative, as for freed memory or in a difference of two profiles, "
        "and count as zero; to compare profiles, use --compare",
        graph->metric->name);
    cv_warnings_add(graph->warnings, "negative-costs", message, false);
}

void cv_graph_diagnose(cv_graph *graph, const cv_selection *selection)
{
    check_signs(graph);
    check_samples(graph);
    check_calls(graph, selection);
    check_stacks(graph);
    check_callers(graph);
    if (!selection->metric)
        mention_other_metrics(graph);
}
