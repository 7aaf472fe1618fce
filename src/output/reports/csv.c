/* -Tcsv: a row for each function. */
#include "output/json/values.h"
#include "output/reports/sheet.h"

#include <math.h>

/* Text is always quoted, as some spreadsheets also split at semicolons. An apostrophe keeps it
 * from being run as a formula. */
static void put_text(GString *out, const char *before, const char *text)
{
    g_string_append(out, before);
    if (!text || !*text)
        return;
    g_autofree char *printable = cv_printable(text, 0);
    char first = printable[strspn(printable, " ")];
    g_string_append(out, first && strchr("=+-@", first) ? "\"'" : "\"");
    for (const char *at = printable; *at; at++) {
        if (*at == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *at);
    }
    g_string_append_c(out, '"');
}

/* Twelve digits leave out the rounding of a long sum. Whole numbers are exact. */
static void put_number(GString *out, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_c(out, ',');
    if (!isfinite(value))
        return;
    if (value == floor(value))
        cv_json_put_number(out, "", value);
    else
        g_string_append(out, g_ascii_formatd(text, sizeof text, "%.12g", value));
}

static void put_count(GString *out, uint64_t count)
{
    g_string_append_c(out, ',');
    if (count != CV_UNKNOWN)
        cv_json_put_count(out, "", count);
}

static void put_identity(GString *out, const cv_function *function)
{
    put_text(out, "", function->name);
    put_text(out, ",", function->file);
    put_count(out, function->line ? function->line : CV_UNKNOWN);
    put_text(out, ",", function->module);
    put_count(out, function->ordinal);
}

static void put_cost(GString *out, const cv_graph *graph, double cost)
{
    put_number(out, cost);
    put_number(out, graph->total > 0 ? round(1e6 * (cost / graph->total)) / 1e4 : NAN);
}

static void put_figures(GString *out, const cv_graph *graph, const cv_node *node)
{
    put_text(out, ",", graph->metric->unit);
    put_cost(out, graph, node->self);
    put_cost(out, graph, node->total);
    put_count(out, node->calls);
    put_number(out, graph->metric->sampled ? node->samples : NAN);
    put_count(out, node->cycle == CV_NONE ? CV_UNKNOWN : node->cycle);
    cv_json_put_truth(out, ",", node->estimated);
}

static void put_change(GString *out, const cv_report *report, const cv_change *change)
{
    static const char *const verdicts[] = {
        [CV_UNCHANGED] = "unchanged", [CV_SLOWER] = "slower", [CV_FASTER] = "faster"};
    put_number(out, change->before);
    put_number(out, change->after);
    put_number(out, change->noise);
    put_text(out, ",", verdicts[change->verdict]);
    put_text(out, ",",
             cv_report_has_cost(report) ? cv_format_change(report->comparison, change).text : "");
}

/* What holds for the comparison as a whole. A row of its own would be taken for a function. */
static void put_notes(GString *out, const cv_comparison *comparison)
{
    g_autoptr(GString) notes = g_string_new(comparison->noise_note);
    for (unsigned i = 0; i < comparison->regressions->len; i++)
        g_string_append_printf(notes, "%sRegression: %s.", notes->len ? " " : "",
                               (const char *)comparison->regressions->pdata[i]);
    put_text(out, "", notes->str);
}

static void put_changes(GString *out, const cv_sheet *sheet, cv_id row)
{
    const cv_report *report = sheet->report;
    cv_id f = sheet->functions[row];
    const cv_function_change *change = &report->comparison->functions[f];
    put_text(out, ",", report->comparison->options.shares ? "share" : report->graph->metric->unit);
    put_text(out, ",", cv_sheet_status(sheet, row));
    put_change(out, report, &change->self);
    put_change(out, report, &change->total);
    put_count(out, change->calls_before);
    put_count(out, report->graph->nodes[f].calls);
    g_string_append_c(out, ',');
    if (row == 0)
        put_notes(out, report->comparison);
}

void cv_write_csv(GString *out, const cv_report *report)
{
    const cv_graph *graph = report->graph;
    g_autoptr(cv_sheet) sheet = cv_sheet_create(report);
    g_string_append(out, "name,file,line,module,ordinal,unit,");
    if (report->comparison)
        g_string_append(out, "status,self_before,self_after,self_noise,self_verdict,self_change,"
                             "total_before,total_after,total_noise,total_verdict,total_change,"
                             "calls_before,calls_after,notes,uncertain\n");
    else
        g_string_append(
            out, "self,self_percent,total,total_percent,calls,samples,cycle,estimated,uncertain\n");
    for (cv_id row = 0; row < sheet->row_count; row++) {
        cv_id f = sheet->functions[row];
        put_identity(out, cv_graph_function(graph, f));
        if (report->comparison)
            put_changes(out, sheet, row);
        else
            put_figures(out, graph, &graph->nodes[f]);
        cv_json_put_truth(out, ",", graph->nodes[f].uncertain);
        g_string_append_c(out, '\n');
    }
}
