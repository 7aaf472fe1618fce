/* What callviz run ends with: the hot functions, and the line to look at for each. */
#include "output/terminal/columns.h"

enum { SELF, TOTAL, CALLS };
enum { MOST_ROWS = 10, WIDEST_ALIGNED = 40 };
/* Less self cost than this earns no row, after the first. */
#define NOTABLE 0.005

static char *describe_place(const cv_graph *graph, const cv_source_costs *costs, cv_id f)
{
    const cv_source_line *line = cv_graph_hottest_line(graph, costs, f);
    g_autofree char *place = line ? cv_place_text(line->file, line->line) : NULL;
    return line ? g_strconcat(line->function == f ? "" : "called at ", place, NULL) : NULL;
}

void cv_write_digest(GString *out, const cv_report *report, const cv_source_costs *costs,
                     const cv_terminal *terminal)
{
    const cv_graph *graph = report->graph;
    g_autofree cv_id *ranked = cv_graph_rank(graph);
    uint32_t count = 0;
    for (uint32_t i = 0; i < graph->function_count && count < MOST_ROWS; i++) {
        double share = cv_graph_share(graph, graph->nodes[ranked[i]].self);
        if (!cv_graph_is_start_up(graph, ranked[i]) &&
            (share >= NOTABLE || graph->total == 0 || (count < 3 && share > 0)))
            ranked[count++] = ranked[i];
    }
    g_auto(GStrv) names = cv_terminal_names(report, ranked, count);
    glong widest = 0;
    for (uint32_t i = 0; i < count; i++)
        widest = MIN(MAX(widest, g_utf8_strlen(names[i], -1)), WIDEST_ALIGNED);

    const cv_column_plan plans[] = {
        {"self%", 9}, {cv_report_is_flat(report) ? NULL : "total%", 8}, {"calls", 6}};
    cv_text_table table;
    cv_text_table_init(&table, plans, G_N_ELEMENTS(plans));
    for (uint32_t i = 0; i < count; i++) {
        const cv_node *node = &graph->nodes[ranked[i]];
        cv_words cells[CV_MAX_COLUMNS] = {[CALLS] = cv_calls_cell(node->calls)};
        if (graph->total > 0) {
            cells[SELF] = cv_format_share(cv_graph_share(graph, node->self));
            cells[TOTAL] =
                cv_format_total_share(cv_graph_share(graph, node->total), node->uncertain);
        }
        g_autofree char *place = describe_place(graph, costs, ranked[i]);
        int gap = 2 + (int)MAX(widest - g_utf8_strlen(names[i], -1), 0);
        g_autofree char *trail = place ? g_strdup_printf("%*s%s", gap, "", place) : g_strdup("");
        cv_text_table_add(&table, cells, cv_tint_of(report, ranked[i], node->self), "", names[i],
                          trail);
    }
    cv_write_summary(out, report, terminal);
    cv_text_table_write(&table, out, terminal);
}
