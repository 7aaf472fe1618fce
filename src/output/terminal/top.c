/* -Ttop: a table of functions, hottest first. */
#include "output/terminal/columns.h"

#include <math.h>

enum { SELF_SHARE, MARGIN, SELF, TOTAL_SHARE, TOTAL, CALLS, CALLS_BEFORE };

static bool passes_threshold(const cv_report *report, cv_id f, double share)
{
    if (report->comparison)
        return cv_comparison_reaches(report->comparison, f, share);
    return report->graph->nodes[f].total >= share * report->graph->total * (1 - 1e-12);
}

/* Half of Wilson's 95% interval, which holds up for small counts too. */
static cv_words sampling_error(const cv_graph *graph, const cv_node *node)
{
    cv_words words = {""};
    double n = graph->samples, share = cv_graph_share(graph, node->self), z = 1.96;
    if (n > 0 && node->self > 0)
        g_snprintf(words.text, sizeof words.text, "±%.1f",
                   100 * z * sqrt(MAX(share * (1 - share), 0) / n + z * z / (4 * n * n)) /
                       (1 + z * z / n));
    return words;
}

static void add_function(cv_text_table *table, const cv_report *report, cv_id f, const char *name)
{
    const cv_graph *graph = report->graph;
    const cv_node *node = &graph->nodes[f];
    cv_words cells[CV_MAX_COLUMNS] = {[CALLS] = cv_calls_cell(node->calls)};
    const char *trail = node->calls_itself || node->cycle != CV_NONE ? " ↻" : "";
    if (report->comparison) {
        const cv_function_change *change = &report->comparison->functions[f];
        cells[SELF] = cv_format_change(report->comparison, &change->self);
        cells[TOTAL] = cv_mark_uncertain(cv_format_change(report->comparison, &change->total),
                                         node->uncertain);
        cells[CALLS_BEFORE] = cv_calls_cell(change->calls_before);
        trail = change->added ? " (new)" : change->removed ? " (removed)" : trail;
    } else if (graph->total > 0) {
        cells[SELF_SHARE] = cv_format_share(cv_graph_share(graph, node->self));
        cells[MARGIN] = sampling_error(graph, node);
        cells[SELF] = cv_format_cost(node->self, graph->metric->unit);
        cells[TOTAL_SHARE] =
            cv_format_total_share(cv_graph_share(graph, node->total), node->uncertain);
        cells[TOTAL] =
            cv_mark_uncertain(cv_format_cost(node->total, graph->metric->unit), node->uncertain);
    }
    cv_text_table_add(table, cells, cv_tint_of(report, f, node->self), "", name, trail);
}

static void write_footer(GString *out, const cv_report *report, const cv_id *shown, uint32_t count,
                         const cv_terminal *terminal)
{
    const cv_graph *graph = report->graph;
    double self = 0;
    bool has_recursion = false;
    for (uint32_t i = 0; i < count; i++) {
        const cv_node *node = &graph->nodes[shown[i]];
        self += node->self;
        has_recursion |= node->calls_itself || node->cycle != CV_NONE;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s of %s %s%s shown", cv_format_exact(count).text,
                    cv_format_exact(graph->function_count).text, cv_node_noun(graph),
                    graph->function_count == 1 ? "" : "s");
    if (report->comparison)
        g_string_append(text, ": " CV_COMPARISON_ORDER);
    else if (graph->total > 0 && count < graph->function_count)
        g_string_append_printf(text, ", holding %s of self %s",
                               cv_format_share(self / graph->total).text,
                               cv_cost_noun(graph->metric));
    g_string_append_c(text, '.');
    if (graph->samples > 0 && !report->comparison)
        g_string_append(text, " ± is the sampling error, in points, at 95% confidence.");
    if (graph->total > 0 && cv_report_is_flat(report))
        g_string_append(text,
                        " No calls were recorded, so totals leave out what a function calls.");
    if (has_recursion)
        g_string_append(text, " ↻ is recursive.");
    g_string_append_c(out, '\n');
    cv_write_paragraph(out, text->str, terminal);
}

void cv_write_top(GString *out, const cv_report *report, const cv_pruning *pruning,
                  const cv_terminal *terminal)
{
    const cv_graph *graph = report->graph;
    g_autofree cv_id *ranked = cv_report_rank(report);
    uint32_t count = 0, most = pruning->max_nodes ? pruning->max_nodes : UINT32_MAX;
    for (uint32_t i = 0; i < graph->function_count; i++) {
        /* In a flat profile no function may reach the threshold, and the table is still wanted. */
        bool is_leader = i < 5 && pruning->max_nodes && graph->nodes[ranked[i]].self > 0;
        if (!graph->nodes[ranked[i]].start_up &&
            (is_leader || passes_threshold(report, ranked[i], pruning->node_share)))
            ranked[count++] = ranked[i];
    }
    count = cv_report_arrange(report, ranked, count, most);

    const cv_column_plan plans[] = {
        {"self%", 9},    {"error", 5}, {"self", report->comparison ? 9 : 4},
        {"total%", 8},   {"total", 3}, {"calls", 6},
        {"old calls", 1}};
    cv_text_table table;
    cv_text_table_init(&table, plans, G_N_ELEMENTS(plans));
    g_auto(GStrv) names = cv_terminal_names(report, ranked, count);
    for (uint32_t i = 0; i < count; i++)
        add_function(&table, report, ranked[i], names[i]);
    cv_write_summary(out, report, terminal);
    cv_text_table_write(&table, out, terminal);
    write_footer(out, report, ranked, count, terminal);
}
