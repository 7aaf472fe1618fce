/* -Tmd: a summary, the top of the table and the graph. Every part is bounded, so that the
 * whole fits the 65,536 characters of a pull-request comment. */
#include "output/reports/mermaid.h"
#include "output/terminal/columns.h"

enum {
    MOST_ROWS = 15,
    MOST_NOTES = 6, /* of warnings, and of regressions */
    LONGEST_NOTE = 300,
    LONGEST_NAME = 100,
    COMMENT_ROOM = 65000, /* leaving some for the words around a listing */
};

static size_t most_backticks(const char *text)
{
    size_t longest_run = 0;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest_run = MAX(longest_run, strspn(at, "`"));
    return longest_run;
}

static void put_code(GString *out, const char *text, bool in_table)
{
    size_t longest_run = most_backticks(text);
    g_autofree char *fence = g_strnfill(longest_run + 1, '`');
    /* A reader drops one space from each end if both have one. */
    const char *pad = longest_run || *text == ' ' || !*text ? " " : "";
    g_string_append_printf(out, "%s%s", fence, pad);
    for (const char *at = text; *at; at++) {
        if (*at == '|' && in_table)
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
    g_string_append_printf(out, "%s%s", pad, fence);
}

/* Only a code span stops a forge from making mentions, links and emoji of such words. */
static bool needs_code_span(const char *word)
{
    return strpbrk(word, "@#_*`$~|&\\") || strstr(word, "://") || strstr(word, "www.") ||
           strchr(word, ':') != strrchr(word, ':');
}

static void put_word(GString *out, const char *word)
{
    size_t length = strlen(word);
    while (length && strchr(",.;", word[length - 1]))
        length--;
    if (needs_code_span(word)) {
        g_autofree char *core = g_strndup(word, length);
        put_code(out, core, false);
        g_string_append(out, word + length);
        return;
    }
    for (const char *at = word; *at; at++) {
        if (strchr("[]<>", *at))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
}

/* For a sentence that may hold names. It must not be what starts a line. */
static void put_prose(GString *out, const char *text, size_t most)
{
    g_autofree char *printable = cv_printable(text, most);
    g_auto(GStrv) words = g_strsplit(printable, " ", -1);
    for (size_t i = 0; words[i]; i++) {
        g_string_append(out, i ? " " : "");
        put_word(out, words[i]);
    }
}

static void put_summary(GString *out, const cv_report *report)
{
    g_string_append(out, "### ");
    put_prose(out, report->title, LONGEST_NAME);
    g_autoptr(GPtrArray) lines = cv_summary_lines(report);
    for (unsigned i = 0; i < lines->len; i++) {
        g_string_append(out, i ? "\n- " : "\n\n- ");
        put_prose(out, lines->pdata[i], 0);
    }
    g_string_append_c(out, '\n');
}

static void put_note(GString *out, const char *kind, const char *text, unsigned number,
                     unsigned count)
{
    if (number > MOST_NOTES)
        return;
    g_string_append_printf(out, "%s> **%s:** ", number ? ">\n" : "\n", kind);
    if (number < MOST_NOTES || count == number + 1)
        put_prose(out, text, LONGEST_NOTE);
    else
        g_string_append_printf(out, "%s more are not listed", cv_format_exact(count - number).text);
    g_string_append(out, ".\n");
}

static void put_notes(GString *out, const cv_report *report)
{
    const GPtrArray *regressions = report->comparison ? report->comparison->regressions : NULL;
    for (unsigned i = 0; regressions && i < regressions->len; i++)
        put_note(out, "Regression", regressions->pdata[i], i, regressions->len);
    const GArray *warnings = report->graph->warnings;
    for (unsigned i = 0; i < warnings->len; i++)
        put_note(out, "Warning", g_array_index(warnings, cv_warning, i).message, i, warnings->len);
}

static void put_row(GString *out, const cv_sheet *sheet, cv_id row, const char *name)
{
    g_autofree char *cut = cv_printable(name, LONGEST_NAME);
    g_string_append(out, "| ");
    put_code(out, cut, true);
    if (*cv_sheet_status(sheet, row))
        g_string_append_printf(out, " (%s)", cv_sheet_status(sheet, row));
    for (unsigned i = 0; i < sheet->column_count; i++) {
        g_string_append(out, " | ");
        size_t start = out->len;
        put_prose(out, cv_sheet_figure(sheet, row, sheet->columns[i]).text.text, 0);
        /* The unit is the profile's own word. */
        for (size_t at = start; at < out->len; at++)
            if (out->str[at] == '|')
                g_string_insert_c(out, (gssize)at++, '\\');
    }
    g_string_append(out, " |\n");
}

static void put_caption(GString *out, const cv_sheet *sheet, const cv_id *listed, uint32_t count)
{
    const cv_graph *graph = sheet->report->graph;
    double self = 0;
    for (uint32_t i = 0; i < count; i++)
        self += graph->nodes[listed[i]].self;
    g_string_append_printf(out, "\n%u of %s %s%s", count, cv_format_exact(sheet->row_count).text,
                           cv_node_noun(graph), sheet->row_count == 1 ? "" : "s");
    if (sheet->report->comparison)
        g_string_append(out, ": " CV_COMPARISON_ORDER);
    else if (graph->total > 0)
        g_string_append_printf(out, ", holding %s of self %s",
                               cv_format_share(self / graph->total).text,
                               cv_cost_noun(graph->metric));
    g_string_append(out, ".\n");
}

static void put_table(GString *out, const cv_sheet *sheet)
{
    g_string_append(out, "\n| Function |");
    for (unsigned i = 0; i < sheet->column_count; i++)
        g_string_append_printf(out, " %s |", cv_sheet_heading(sheet->columns[i]));
    g_string_append(out, "\n|:--|");
    for (unsigned i = 0; i < sheet->column_count; i++)
        g_string_append(out, "--:|");
    g_string_append_c(out, '\n');
    g_autofree cv_id *listed = g_new(cv_id, sheet->row_count + 1);
    uint32_t count = 0;
    for (cv_id row = 0; row < sheet->row_count; row++)
        if (!sheet->report->graph->nodes[sheet->functions[row]].start_up)
            listed[count++] = sheet->functions[row];
    count = cv_report_arrange(sheet->report, listed, count, MOST_ROWS);
    g_auto(GStrv) names = cv_terminal_names(sheet->report, listed, count);
    for (uint32_t i = 0; i < count; i++)
        put_row(out, sheet, sheet->rows[listed[i]], names[i]);
    put_caption(out, sheet, listed, count);
}

static void put_graph(GString *out, const cv_sheet *sheet, const cv_scene *scene)
{
    g_string_append(out, "\n```mermaid\n");
    cv_flowchart chart = cv_write_mermaid(out, sheet, scene);
    g_string_append(out, "```\n\n");
    if (chart.nodes < scene->node_count || chart.edges < scene->edge_count)
        g_string_append_printf(out, "The graph is cut to %u of its %s boxes and %u of %s arrows.",
                               chart.nodes, cv_format_exact(scene->node_count).text, chart.edges,
                               cv_format_exact(scene->edge_count).text);
    else
        g_string_append_printf(out, "%s.", scene->coverage);
    if (cv_report_has_cost(sheet->report) && !cv_report_is_flat(sheet->report))
        g_string_append_printf(out, " Box: total %s, then self.",
                               cv_cost_noun(sheet->report->graph->metric));
    if (scene->key_title.text)
        g_string_append_printf(out, " %s.", scene->key_title.text);
    if (chart.has_dashed)
        g_string_append(out, " Dotted arrows pass through hidden functions.");
    g_string_append_c(out, '\n');
}

/* They are one picture in several types, so one is shown and the others are only linked. */
static void put_pictures(GString *out, const cv_report *report, const GArray *pictures)
{
    bool is_shown = false;
    for (unsigned i = 0; i < pictures->len; i++) {
        const cv_link *link = &g_array_index(pictures, cv_link, i);
        g_autofree char *address = g_uri_escape_string(link->path, "/", FALSE);
        bool shows = link->is_shown && !is_shown;
        g_string_append(out, shows ? "\n![" : "\n[");
        put_prose(out, shows ? report->title : link->path, LONGEST_NAME);
        g_string_append_printf(out, "](%s)\n", address);
        is_shown |= shows;
    }
}

void cv_write_markdown(GString *out, const cv_report *report, const GArray *pictures,
                       const cv_scene *scene)
{
    g_autoptr(cv_sheet) sheet = cv_sheet_create(report);
    put_summary(out, report);
    put_notes(out, report);
    if (sheet->row_count)
        put_table(out, sheet);
    if (pictures->len)
        put_pictures(out, report, pictures);
    else if (scene->node_count)
        put_graph(out, sheet, scene);
}

void cv_write_markdown_source(GString *out, const cv_report *report, const char *listing)
{
    size_t fence_length = MAX(most_backticks(listing) + 1, 3), length = strlen(listing);
    size_t room = COMMENT_ROOM - MIN(COMMENT_ROOM, out->len + 2 * fence_length);
    if (length > room) {
        const char *last = memrchr(listing, '\n', room);
        length = last ? (size_t)(last + 1 - listing) : 0;
    }
    g_autofree char *fence = g_strnfill(fence_length, '`');
    g_string_append_printf(out, "\n#### Hot lines%s\n",
                           report->comparison ? " of the new side" : "");
    if (length)
        g_string_append_printf(out, "\n%stext\n%.*s%s\n", fence, (int)length, listing, fence);
    if (listing[length])
        g_string_append(out, "\nThe listing is cut short; `-Tsource` gives all of it.\n");
}
