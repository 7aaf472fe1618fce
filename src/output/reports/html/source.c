#include "output/reports/html/source.h"
#include "output/reports/html/table.h"

enum { MOST_HOT_SPOTS = 100, MOST_FUNCTIONS = 200 };

typedef struct {
    const cv_report *report;
    const cv_id *numbers;
    cv_table excerpts, lines, calls;
} writer;

/* A reader follows the calls down to a hot spot, so the callers on the way have their source too.
 */
static GArray *choose_functions(const cv_graph *graph, double least_share)
{
    GArray *functions = cv_choose_for_source(graph, MOST_HOT_SPOTS);
    g_autofree bool *is_listed = g_new0(bool, graph->node_count + 1);
    for (unsigned i = 0; i < functions->len; i++) {
        cv_id f = g_array_index(functions, cv_id, i);
        if (graph->nodes[f].chosen)
            return functions;
        is_listed[f] = true;
    }
    for (uint32_t i = 0; i < graph->function_count && functions->len < MOST_FUNCTIONS; i++) {
        const cv_node *node = &graph->nodes[graph->order[i]];
        if (!is_listed[graph->order[i]] && !node->library &&
            node->total >= least_share * graph->total)
            g_array_append_val(functions, graph->order[i]);
    }
    return functions;
}

/* Source is of a comparison's new side, whose nodes are not those of the joined graph. */
static cv_id number_of(const writer *w, cv_id f)
{
    const cv_comparison *comparison = w->report->comparison;
    return w->numbers[comparison ? comparison->joined_ids[1][f] : f];
}

static void add_line(writer *w, const cv_annotated_line *line)
{
    const cv_graph *graph = w->report->newest;
    for (uint32_t c = 0; c < line->call_count; c++) {
        cv_table_start_row(&w->calls);
        cv_table_put_id(&w->calls, "line", w->lines.row_count);
        cv_table_put_id(&w->calls, "function", number_of(w, line->calls[c].callee));
        cv_table_put_count(&w->calls, "calls", line->calls[c].count);
        cv_table_put_number(&w->calls, "totalShare", cv_graph_share(graph, line->calls[c].total));
    }
    cv_table_start_row(&w->lines);
    cv_table_put_id(&w->lines, "excerpt", w->excerpts.row_count);
    cv_table_put_count(&w->lines, "number", line->number);
    cv_table_put_text(&w->lines, "text", line->text);
    cv_table_put_number(&w->lines, "selfShare", cv_graph_share(graph, line->self));
    cv_table_put_number(&w->lines, "totalShare", cv_graph_share(graph, line->total));
    cv_table_put_count(&w->lines, "followsGap", line->follows_gap);
}

static void add_excerpt(writer *w, const cv_excerpt *excerpt)
{
    for (uint32_t i = 0; i < excerpt->line_count; i++)
        add_line(w, &excerpt->lines[i]);
    g_autofree char *file = excerpt->file ? cv_path_for_people(excerpt->file) : NULL;
    cv_table_start_row(&w->excerpts);
    cv_table_put_id(&w->excerpts, "function", number_of(w, excerpt->function));
    cv_table_put_text(&w->excerpts, "file", file);
    cv_table_put_text(&w->excerpts, "note", excerpt->note);
}

size_t cv_write_page_source(GString *out, const cv_report *report, const cv_id *numbers,
                            const cv_source_request *request)
{
    g_autoptr(GArray) functions = choose_functions(report->newest, request->least_share);
    g_autoptr(GArray) excerpts = cv_annotate_source(report->newest, functions, request->least_share,
                                                    request->search, request->warnings);
    writer w = {.report = report, .numbers = numbers};
    for (unsigned e = 0; e < excerpts->len; e++)
        add_excerpt(&w, &g_array_index(excerpts, cv_excerpt, e));
    size_t rows = cv_table_write(&w.excerpts, out, ",\n\"source\":{\"excerpts\":");
    rows += cv_table_write(&w.lines, out, ",\n\"lines\":");
    rows += cv_table_write(&w.calls, out, ",\n\"calls\":");
    g_string_append_c(out, '}');
    return rows;
}
