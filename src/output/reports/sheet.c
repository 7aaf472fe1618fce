#include "output/reports/sheet.h"

#include <math.h>

bool cv_report_has_cost(const cv_report *report)
{
    return report->graph->total > 0 || (report->comparison && report->comparison->whole.before > 0);
}

static cv_figure change_figure(const cv_comparison *comparison, const cv_change *change)
{
    return (cv_figure){cv_format_change(comparison, change), change->after - change->before,
                       change->verdict};
}

static cv_words count_or_query(uint64_t count)
{
    return count == CV_UNKNOWN ? (cv_words){"?"} : cv_format_exact(count);
}

static cv_figure calls_figure(const cv_report *report, cv_id f)
{
    uint64_t after = report->graph->nodes[f].calls;
    uint64_t before = report->comparison ? report->comparison->functions[f].calls_before : after;
    if (before == CV_UNKNOWN && after == CV_UNKNOWN)
        return (cv_figure){.key = NAN};
    cv_figure figure = {.text = count_or_query(after),
                        .key = report->comparison ? cv_calls_gained(report, f) : (double)after};
    if (before != after)
        g_snprintf(figure.text.text, sizeof figure.text.text, "%s → %s",
                   count_or_query(before).text, count_or_query(after).text);
    return figure;
}

cv_figure cv_sheet_figure(const cv_sheet *sheet, cv_id row, cv_figure_kind kind)
{
    const cv_graph *graph = sheet->report->graph;
    const cv_comparison *comparison = sheet->report->comparison;
    cv_id f = sheet->functions[row];
    if (kind == CV_CALLS)
        return calls_figure(sheet->report, f);
    bool is_self = kind == CV_SELF || kind == CV_SELF_SHARE;
    bool uncertain = !is_self && graph->nodes[f].uncertain;
    double cost = is_self ? graph->nodes[f].self : graph->nodes[f].total;
    double share = cv_graph_share(graph, cost);
    cv_figure figure = {.text = cv_format_cost(cost, graph->metric->unit), .key = cost};
    if (comparison)
        figure = change_figure(comparison, is_self ? &comparison->functions[f].self
                                                   : &comparison->functions[f].total);
    else if (kind == CV_SELF_SHARE || kind == CV_TOTAL_SHARE)
        return (cv_figure){.text = cv_format_total_share(share, uncertain), .key = share};
    figure.text = cv_mark_uncertain(figure.text, uncertain);
    return figure;
}

const char *cv_sheet_heading(cv_figure_kind kind)
{
    static const char *const headings[] = {"Self %", "Self", "Total %", "Total", "Calls"};
    return headings[kind];
}

const char *cv_sheet_status(const cv_sheet *sheet, cv_id row)
{
    if (!sheet->report->comparison)
        return "";
    const cv_function_change *change = &sheet->report->comparison->functions[sheet->functions[row]];
    return change->added ? "new" : change->removed ? "removed" : "";
}

static guint hash_identity(const void *key)
{
    const cv_function *function = key;
    uint64_t name = cv_hash_text(cv_text_of(function->name));
    uint64_t file = function->file ? cv_hash_text(cv_text_of(function->file)) : 0;
    uint64_t module = function->module ? cv_hash_text(cv_text_of(function->module)) : 0;
    return cv_hash_numbers(name << 32 | function->ordinal, file << 32 | module);
}

static gboolean is_same_function(const void *a, const void *b)
{
    return cv_function_compare(a, b) == 0;
}

static void choose_columns(cv_sheet *sheet, bool has_calls)
{
    cv_figure_kind last = cv_report_is_flat(sheet->report) ? CV_SELF : CV_TOTAL;
    for (cv_figure_kind kind = CV_SELF_SHARE; kind <= last; kind++) {
        bool is_share = kind == CV_SELF_SHARE || kind == CV_TOTAL_SHARE;
        if (cv_report_has_cost(sheet->report) && !(is_share && sheet->report->comparison))
            sheet->columns[sheet->column_count++] = kind;
    }
    if (has_calls)
        sheet->columns[sheet->column_count++] = CV_CALLS;
}

cv_sheet *cv_sheet_create(const cv_report *report)
{
    const cv_graph *graph = report->graph;
    cv_sheet *sheet = g_new0(cv_sheet, 1);
    sheet->report = report;
    sheet->functions = cv_report_rank(report);
    sheet->row_count = graph->function_count;
    sheet->rows = g_new0(cv_id, graph->node_count + 1);
    sheet->by_identity = g_hash_table_new(hash_identity, is_same_function);
    bool has_calls = false;
    for (cv_id row = 0; row < sheet->row_count; row++) {
        cv_id f = sheet->functions[row];
        sheet->rows[f] = row;
        g_hash_table_insert(sheet->by_identity, (void *)cv_graph_function(graph, f),
                            GUINT_TO_POINTER(row));
        has_calls = has_calls || *calls_figure(report, f).text.text;
    }
    choose_columns(sheet, has_calls);
    return sheet;
}

cv_id cv_sheet_find(const cv_sheet *sheet, const cv_function *function)
{
    void *row = NULL;
    bool is_found = g_hash_table_lookup_extended(sheet->by_identity, function, NULL, &row);
    return is_found ? GPOINTER_TO_UINT(row) : CV_NONE;
}

void cv_sheet_destroy(cv_sheet *sheet)
{
    g_hash_table_unref(sheet->by_identity);
    g_free(sheet->functions);
    g_free(sheet->rows);
    g_free(sheet);
}
