/* -Tsource: hot functions' lines, each with its costs and the calls made there. */
#include "callviz/source.h"
#include "output/terminal/columns.h"

#include <math.h>

enum { SELF, TOTAL, HEAT, NUMBER };
enum { BAR = 8, MOST_CALLS = 4 };

typedef struct {
    const cv_report *report;
    const cv_graph *graph;
    const cv_terminal *terminal;
    double least; /* of a call that is listed */
    GStrv names;
    cv_id *name_of; /* by node */
} listing;

/* Solid for a line's own cost, and light for what it calls, as parts of its function's total. */
static cv_words heat_bar(const cv_annotated_line *line, double whole)
{
    cv_words bar = {""};
    double total = isnan(line->total) ? line->self : line->total;
    for (int i = 0; total > 0 && i < BAR; i++) {
        double reach = whole * (i + 0.5) / BAR;
        bool is_trace = i == 0 && total < reach;
        g_strlcat(bar.text,
                  is_trace              ? "·"
                  : line->self >= reach ? "█"
                  : total >= reach      ? "░"
                                        : " ",
                  sizeof bar.text);
    }
    return bar;
}

static size_t indent_of(const char *text)
{
    return text ? strspn(text, " ") : 0;
}

static void add_calls(const listing *l, cv_text_table *table, const cv_annotated_line *line,
                      bool uncertain)
{
    g_autofree char *lead = g_strdup_printf("%*s→ ", (int)MIN(indent_of(line->text), 40) + 2, "");
    for (uint32_t c = 0; c < line->call_count && (c < MOST_CALLS || l->least == 0); c++) {
        const cv_line_call *call = &line->calls[c];
        if (call->total < l->least && (c > 0 || call->count == CV_UNKNOWN))
            continue;
        cv_words cells[CV_MAX_COLUMNS] = {0};
        if (!isnan(call->total) && l->graph->total > 0)
            cells[TOTAL] = cv_format_total_share(cv_graph_share(l->graph, call->total), uncertain);
        g_autofree char *trail =
            call->count == CV_UNKNOWN
                ? NULL
                : g_strdup_printf(", %s call%s", cv_format_exact(call->count).text,
                                  call->count == 1 ? "" : "s");
        cv_text_table_add(table, cells, CV_FAINT, lead, l->names[l->name_of[call->callee]],
                          trail ? trail : "");
    }
}

static void add_line(const listing *l, cv_text_table *table, const cv_excerpt *excerpt,
                     const cv_annotated_line *line)
{
    const cv_node *node = &l->graph->nodes[excerpt->function];
    cv_words cells[CV_MAX_COLUMNS] = {0};
    if (line->follows_gap && line->text) {
        cells[NUMBER] = (cv_words){"⋮"};
        cv_text_table_add(table, cells, CV_PLAIN, "", "", "");
    }
    bool uncertain = node->uncertain && line->call_count;
    if (line->self > 0)
        cells[SELF] = cv_format_share(cv_graph_share(l->graph, line->self));
    if (line->total > 0)
        cells[TOTAL] = cv_format_total_share(cv_graph_share(l->graph, line->total), uncertain);
    cells[HEAT] = heat_bar(line, node->total);
    g_snprintf(cells[NUMBER].text, sizeof cells[NUMBER].text, "%u", line->number);
    double part = node->total > 0 ? fmax(line->self, line->total) / node->total : 0;
    cv_tint tint = part >= 0.3 ? CV_HOT : part >= 0.1 ? CV_WARM : CV_PLAIN;
    cv_text_table_add(table, cells, tint, "", line->text ? line->text : "", "");
    add_calls(l, table, line, uncertain);
}

static void write_excerpt(GString *out, const listing *l, const cv_excerpt *excerpt)
{
    if (excerpt->note)
        cv_write_paragraph(out, excerpt->note, l->terminal);
    if (!excerpt->line_count)
        return;
    const cv_column_plan plans[] = {{"self%", 3}, {"total%", 4}, {"", 1}, {"line", 9}};
    cv_text_table table;
    cv_text_table_init(&table, plans, G_N_ELEMENTS(plans));
    g_autofree char *file = cv_path_for_people(excerpt->file);
    cv_text_table_name(&table, file);
    table.cuts_ends = true;
    for (uint32_t i = 0; i < excerpt->line_count; i++)
        add_line(l, &table, excerpt, &excerpt->lines[i]);
    cv_text_table_write(&table, out, l->terminal);
}

static void name_functions(listing *l, const GArray *excerpts)
{
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(cv_id));
    for (unsigned e = 0; e < excerpts->len; e++) {
        const cv_excerpt *excerpt = &g_array_index(excerpts, cv_excerpt, e);
        cv_note_function(functions, l->name_of, excerpt->function);
        for (uint32_t i = 0; i < excerpt->line_count; i++)
            for (uint32_t c = 0; c < excerpt->lines[i].call_count; c++)
                cv_note_function(functions, l->name_of, excerpt->lines[i].calls[c].callee);
    }
    l->names = cv_terminal_names(l->report, (const cv_id *)(void *)functions->data, functions->len);
}

void cv_write_excerpts(GString *out, const cv_report *report, const GArray *excerpts,
                       const cv_pruning *pruning, const cv_terminal *terminal)
{
    cv_report newest = *report;
    newest.graph = report->newest;
    g_autofree cv_id *name_of = cv_ids_create(newest.graph->node_count);
    listing l = {&newest, newest.graph, terminal, pruning->edge_share * newest.graph->total,
                 NULL,    name_of};
    name_functions(&l, excerpts);
    for (unsigned e = 0; e < excerpts->len; e++) {
        const cv_excerpt *excerpt = &g_array_index(excerpts, cv_excerpt, e);
        g_string_append(out, e ? "\n" : "");
        if (e == 0 || excerpt[-1].function != excerpt->function)
            cv_write_function_heading(out, &newest, excerpt->function,
                                      l.names[name_of[excerpt->function]], terminal);
        write_excerpt(out, &l, excerpt);
    }
    if (!excerpts->len)
        cv_write_paragraph(out, "No function has any cost.", terminal);
    g_strfreev(l.names);
}

void cv_write_source(GString *out, const cv_report *report, const GArray *excerpts,
                     const cv_pruning *pruning, const cv_terminal *terminal)
{
    cv_write_newest_summary(out, report, terminal);
    cv_write_excerpts(out, report, excerpts, pruning, terminal);
}
