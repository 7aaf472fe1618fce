/* The lines that head every report. */
#include "callviz/output.h"

#include <inttypes.h>
#include <math.h>

enum { THREADS_NAMED = 4, LONGEST_NAME = 32 };

static void describe_whole(GString *line, const cv_report *report)
{
    const cv_graph *graph = report->graph;
    const cv_metric *metric = graph->metric;
    if (report->comparison)
        g_string_append(line,
                        cv_format_change(report->comparison, &report->comparison->whole).text);
    else if (graph->total > 0)
        g_string_append(line, cv_format_cost(graph->total, metric->unit).text);
    else if (strcmp(metric->unit, "seconds") == 0)
        g_string_append(line, "No time sampled");
    else
        g_string_append_printf(line, "No %s recorded", cv_cost_noun(metric));

    /* A change ends in its percentage, which the metric's name cannot follow. */
    bool is_plain = g_str_has_suffix(metric->name, " time") &&
                    strcmp(metric->unit, "seconds") == 0 && !report->comparison;
    if (is_plain && graph->total > 0)
        g_string_append_printf(line, " %s",
                               strcmp(metric->name, "cpu time") == 0 ? "CPU" : metric->name);
    if (graph->samples > 0 && graph->samples < 1e18 && strcmp(metric->unit, "samples") != 0)
        g_string_append_printf(line, " · %s sample%s",
                               cv_format_exact((uint64_t)round(graph->samples)).text,
                               round(graph->samples) == 1 ? "" : "s");
    const cv_format *format = &graph->profile->format;
    g_string_append_printf(line, " (%s", format->label ? format->label : format->name);
    if (!is_plain && strcmp(metric->name, metric->unit) != 0)
        g_string_append_printf(line, ", %s", metric->name);
    g_string_append_c(line, ')');
}

static void describe_threads(GString *line, const cv_graph *graph)
{
    if (graph->profile->thread_count < 2 || !graph->thread_count)
        return;
    double whole = 0;
    for (cv_id t = 0; t < graph->thread_count; t++)
        whole += graph->threads[t].cost;
    g_string_append(line, graph->thread_count > 1 ? "Threads:" : "Thread:");
    double named = 0;
    for (cv_id t = 0; t < MIN(graph->thread_count, THREADS_NAMED); t++) {
        const cv_thread *thread = &graph->profile->threads[graph->threads[t].thread];
        g_autofree char *name = cv_printable(thread->name ? thread->name : "thread", LONGEST_NAME);
        g_string_append_printf(line, "%s %s", t ? "," : "", name);
        if (thread->id >= 0)
            g_string_append_printf(line, " [%" PRId64 "]", thread->id);
        g_string_append_printf(line, " %s", cv_format_share(graph->threads[t].cost / whole).text);
        named += graph->threads[t].cost;
    }
    if (graph->thread_count > THREADS_NAMED)
        g_string_append_printf(line, ", %u more %s", graph->thread_count - THREADS_NAMED,
                               cv_format_share(1 - named / whole).text);
}

static void describe_run(GString *line, const char *label, cv_run_figures run)
{
    if (!run.known)
        return;
    g_string_append_printf(line, "%s: %s wall · %s user · %s system · %s peak memory", label,
                           cv_format_cost(run.wall_seconds, "seconds").text,
                           cv_format_cost(run.user_seconds, "seconds").text,
                           cv_format_cost(run.system_seconds, "seconds").text,
                           cv_format_cost((double)run.peak_rss_bytes, "bytes").text);
    if (run.status)
        g_string_append_printf(line, " · exit status %d", run.status);
}

static void describe_both_runs(GString *line, const cv_comparison *comparison)
{
    cv_run_figures old =
        cv_run_figures_mean(comparison->sides[0].graph->profile->run, comparison->runs_before);
    cv_run_figures new =
        cv_run_figures_mean(comparison->sides[1].graph->profile->run, comparison->runs_after);
    if (!old.known || !new.known) {
        describe_run(line, old.known ? "Old run" : "New run", old.known ? old : new);
        return;
    }
    g_string_append_printf(
        line, "Run: %s wall · %s peak memory",
        cv_format_costs(old.wall_seconds, new.wall_seconds, "seconds").text,
        cv_format_costs((double)old.peak_rss_bytes, (double)new.peak_rss_bytes, "bytes").text);
    if (old.status || new.status)
        g_string_append_printf(line, " · exit status %d → %d", old.status, new.status);
}

static void add_sentence(GString *line, const char *sentence)
{
    g_string_append_printf(line, "%s%s", line->len ? " " : "", sentence);
}

static void describe_limits(GString *line, const cv_report *report)
{
    const cv_graph *graph = report->graph;
    if (graph->estimated && graph->total > 0 && graph->edge_count)
        add_sentence(line, "Totals are estimates: they assume that all calls to a function cost "
                           "the same.");
    if (cv_graph_has_uncertain(graph))
        add_sentence(line, "Those marked ~ may be far off.");
    if (graph->folded)
        add_sentence(line, report->newest->tree
                               ? "Library calls are folded; --no-fold opens them."
                               : "Library calls are folded, in proportion; --no-fold opens them.");
    if (graph->omitted > 0) {
        add_sentence(line, cv_format_share(cv_graph_share(graph, graph->omitted)).text);
        add_sentence(line, "of the whole was filtered out.");
    }
    if (graph->metric->overhead > 0) {
        add_sentence(line, "The profiler's own cost,");
        add_sentence(line, cv_format_cost(graph->metric->overhead / (double)MAX(graph->runs, 1),
                                          graph->metric->unit)
                               .text);
        g_string_append(line, ", is left out.");
    }
}

static void take_line(GPtrArray *lines, GString *line)
{
    if (line->len)
        g_ptr_array_add(lines, cv_printable(line->str, 400));
    g_string_truncate(line, 0);
}

char *cv_summary_brief(const cv_report *report)
{
    g_autoptr(GString) line = g_string_new(NULL);
    describe_whole(line, report);
    const cv_graph *graph = report->graph, *newest = report->newest;
    if (newest->thread_count > 1)
        g_string_append_printf(line, " · %s threads", cv_format_exact(newest->thread_count).text);
    else if (newest->thread_count && newest->profile->thread_count > 1)
        g_string_append_printf(line, " · 1 of %s threads",
                               cv_format_exact(newest->profile->thread_count).text);
    if (newest->profile->runs)
        g_string_append_printf(line, " · mean of %u runs", newest->profile->runs->len);
    if (newest->profile->run.known && !report->comparison)
        g_string_append_printf(line, " · %s wall",
                               cv_format_cost(newest->profile->run.wall_seconds, "seconds").text);
    if (graph->omitted > 0)
        g_string_append_printf(line, " · %s filtered out",
                               cv_format_share(cv_graph_share(graph, graph->omitted)).text);
    return cv_printable(line->str, 400);
}

GPtrArray *cv_summary_lines(const cv_report *report)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) line = g_string_new(NULL);
    describe_whole(line, report);
    take_line(lines, line);
    if (report->comparison && report->comparison->noise_note)
        g_string_append(line, report->comparison->noise_note);
    take_line(lines, line);
    describe_threads(line, report->newest);
    take_line(lines, line);
    const cv_graph *graph = report->graph;
    size_t runs = graph->profile->runs ? graph->profile->runs->len : graph->runs;
    g_autofree char *label = runs ? g_strdup_printf("Mean of %zu runs", runs) : g_strdup("Run");
    if (report->comparison)
        describe_both_runs(line, report->comparison);
    else
        describe_run(line, label, cv_run_figures_mean(graph->profile->run, MAX(graph->runs, 1)));
    take_line(lines, line);
    describe_limits(line, report);
    take_line(lines, line);
    return lines;
}

bool cv_report_is_flat(const cv_report *report)
{
    const GArray *warnings = report->graph->warnings;
    for (unsigned i = 0; i < warnings->len; i++)
        if (strcmp(g_array_index(warnings, cv_warning, i).code, "no-calls") == 0)
            return true;
    return false;
}

const char *cv_node_noun(const cv_graph *graph)
{
    for (uint32_t i = 0; i < graph->function_count; i++)
        if (!(cv_graph_function(graph, graph->order[i])->flags & CV_FUNCTION_GROUP))
            return "function";
    return graph->function_count ? "group" : "function";
}
