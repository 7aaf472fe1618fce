#include "output/terminal/columns.h"
#include "callviz/names.h"

enum { GAP = 2, ROOM_FOR_A_NAME = 24 };

typedef struct {
    const char *cells[CV_MAX_COLUMNS];
    const char *lead, *name, *trail;
    cv_tint tint;
} row;

static size_t character_columns(const char *at)
{
    gunichar c = g_utf8_get_char(at);
    return c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : 1 + (size_t)g_unichar_iswide(c);
}

static size_t columns_of(const char *text)
{
    size_t columns = 0;
    for (; *text; text = g_utf8_next_char(text))
        columns += character_columns(text);
    return columns;
}

/* The end of as much of `text` as fits. */
static const char *fitting_end(const char *text, size_t room)
{
    for (; *text && character_columns(text) <= room; text = g_utf8_next_char(text))
        room -= character_columns(text);
    return text;
}

/* Cuts the middle out: a name's two ends are what tell it from others. */
static void append_fitted(GString *out, const char *text, size_t room)
{
    size_t columns = columns_of(text);
    if (columns <= room) {
        g_string_append(out, text);
    } else if (room > 0) {
        const char *head_end = fitting_end(text, (room - 1) / 3), *tail = text;
        for (; columns > room - 1 - (room - 1) / 3; tail = g_utf8_next_char(tail))
            columns -= character_columns(tail);
        g_string_append_printf(out, "%.*s…%s", (int)(head_end - text), text, tail);
    }
}

static void add_row(cv_text_table *table, const char *const *cells, row next)
{
    for (size_t c = 0; c < CV_MAX_COLUMNS; c++)
        next.cells[c] =
            table->plans[c].heading ? g_string_chunk_insert(table->texts, cells[c]) : "";
    next.lead = g_string_chunk_insert(table->texts, next.lead);
    next.name = g_string_chunk_insert(table->texts, next.name);
    next.trail = g_string_chunk_insert(table->texts, next.trail);
    g_array_append_val(table->rows, next);
}

void cv_text_table_init(cv_text_table *table, const cv_column_plan *plans, size_t count)
{
    *table = (cv_text_table){.rows = g_array_new(FALSE, FALSE, sizeof(row)),
                             .texts = g_string_chunk_new(4096)};
    const char *headings[CV_MAX_COLUMNS] = {0};
    for (size_t c = 0; c < count; c++) {
        table->plans[c] = plans[c];
        headings[c] = plans[c].heading;
    }
    add_row(table, headings, (row){.lead = "", .name = "function", .trail = ""});
}

void cv_text_table_name(cv_text_table *table, const char *heading)
{
    g_array_index(table->rows, row, 0).name = g_string_chunk_insert(table->texts, heading);
}

void cv_text_table_add(cv_text_table *table, const cv_words *cells, cv_tint tint, const char *lead,
                       const char *name, const char *trail)
{
    const char *texts[CV_MAX_COLUMNS];
    for (size_t c = 0; c < CV_MAX_COLUMNS; c++)
        texts[c] = cells[c].text;
    add_row(table, texts, (row){.lead = lead, .name = name, .trail = trail, .tint = tint});
}

/* Sets each column's width, 0 for those left out, and returns the room that is left for names. */
static size_t choose_widths(const cv_text_table *table, size_t terminal_width, size_t *widths)
{
    size_t used = 0, longest_name = 0;
    for (unsigned r = 0; r < table->rows->len; r++) {
        const row *line = &g_array_index(table->rows, row, r);
        longest_name = MAX(longest_name, columns_of(line->lead) + columns_of(line->name));
        for (size_t c = 0; r > 0 && c < CV_MAX_COLUMNS; c++)
            if (*line->cells[c])
                widths[c] = MAX(MAX(widths[c], columns_of(line->cells[c])),
                                columns_of(table->plans[c].heading));
    }
    for (size_t c = 0; c < CV_MAX_COLUMNS; c++)
        used += widths[c] ? widths[c] + GAP : 0;
    while (terminal_width && used &&
           used + MIN(MIN(longest_name, ROOM_FOR_A_NAME), terminal_width / 2) > terminal_width) {
        size_t least = 0;
        for (size_t c = 0; c < CV_MAX_COLUMNS; c++)
            if (widths[c] && (!widths[least] || table->plans[c].need < table->plans[least].need))
                least = c;
        used -= widths[least] + GAP;
        widths[least] = 0;
    }
    return terminal_width ? terminal_width - used : SIZE_MAX;
}

static void write_name(GString *out, const row *line, size_t room)
{
    size_t wanted = MIN(columns_of(line->name), MIN(room, ROOM_FOR_A_NAME / 2));
    size_t lead = MIN(columns_of(line->lead), room - wanted), trail = columns_of(line->trail);
    append_fitted(out, line->lead, lead);
    bool has_trail = trail <= room - lead - wanted;
    append_fitted(out, line->name, room - lead - (has_trail ? trail : 0));
    g_string_append(out, has_trail ? line->trail : "");
}

static void write_line_start(GString *out, const row *line, size_t room)
{
    g_autofree char *text = g_strconcat(line->lead, line->name, line->trail, NULL);
    if (columns_of(text) <= room)
        g_string_append(out, text);
    else if (room > 0)
        g_string_append_printf(out, "%.*s…", (int)(fitting_end(text, room - 1) - text), text);
}

void cv_text_table_write(cv_text_table *table, GString *out, const cv_terminal *terminal)
{
    static const char *const tints[] = {NULL, "\033[33m", "\033[1;31m", "\033[36m", "\033[2m"};
    size_t widths[CV_MAX_COLUMNS] = {0};
    size_t room = choose_widths(table, terminal->width, widths);
    for (unsigned r = 0; r < table->rows->len; r++) {
        const row *line = &g_array_index(table->rows, row, r);
        const char *tint = !terminal->color ? NULL : r == 0 ? "\033[1m" : tints[line->tint];
        g_string_append(out, tint ? tint : "");
        for (size_t c = 0; c < CV_MAX_COLUMNS; c++)
            if (widths[c])
                g_string_append_printf(out, "%*s%s%*s",
                                       (int)(widths[c] - columns_of(line->cells[c])), "",
                                       line->cells[c], GAP, "");
        if (table->cuts_ends && r > 0)
            write_line_start(out, line, room);
        else
            write_name(out, line, room);
        while (table->cuts_ends && out->str[out->len - 1] == ' ')
            g_string_truncate(out, out->len - 1);
        g_string_append(out, tint ? "\033[0m\n" : "\n");
    }
    g_array_unref(table->rows);
    g_string_chunk_free(table->texts);
}

void cv_write_paragraph(GString *out, const char *text, const cv_terminal *terminal)
{
    while (*text) {
        const char *end = fitting_end(text, terminal->width ? MAX(terminal->width, 2) : SIZE_MAX);
        const char *space = *end ? memrchr(text, ' ', (size_t)(end - text) + 1) : NULL;
        g_string_append_printf(out, "%.*s\n", (int)((space ? space : end) - text), text);
        text = space ? space + 1 : end;
    }
}

void cv_write_summary(GString *out, const cv_report *report, const cv_terminal *terminal)
{
    g_autoptr(GPtrArray) lines = cv_summary_lines(report);
    for (unsigned i = 0; i < lines->len; i++)
        cv_write_paragraph(out, lines->pdata[i], terminal);
    bool lists_regressions = report->comparison && !terminal->beside_messages;
    for (unsigned i = 0; lists_regressions && i < report->comparison->regressions->len; i++) {
        g_autofree char *message = cv_printable(report->comparison->regressions->pdata[i], 400);
        g_autofree char *text = g_strconcat("Regression: ", message, NULL);
        cv_write_paragraph(out, text, terminal);
    }
    g_string_append_c(out, '\n');
}

cv_report cv_write_newest_summary(GString *out, const cv_report *report,
                                  const cv_terminal *terminal)
{
    cv_report newest = *report;
    newest.graph = report->newest;
    newest.comparison = NULL;
    if (report->comparison)
        cv_write_paragraph(out, "The new side of the comparison:", terminal);
    cv_write_summary(out, &newest, terminal);
    return newest;
}

void cv_write_function_heading(GString *out, const cv_report *report, cv_id f, const char *name,
                               const cv_terminal *terminal)
{
    const cv_graph *graph = report->graph;
    const cv_node *node = &graph->nodes[f];
    const char *unit = graph->metric->unit;
    g_autoptr(GString) text = g_string_new(name);
    if (graph->total > 0)
        g_string_append_printf(text, " · self %s (%s)",
                               cv_format_share(cv_graph_share(graph, node->self)).text,
                               cv_format_cost(node->self, unit).text);
    if (graph->total > 0 && !cv_report_is_flat(report))
        g_string_append_printf(
            text, " · total %s (%s)",
            cv_format_total_share(cv_graph_share(graph, node->total), node->uncertain).text,
            cv_mark_uncertain(cv_format_cost(node->total, unit), node->uncertain).text);
    if (node->calls != CV_UNKNOWN)
        g_string_append_printf(text, " · %s call%s", cv_format_exact(node->calls).text,
                               node->calls == 1 ? "" : "s");
    g_string_append(out, terminal->color ? "\033[1;4m" : "");
    cv_write_paragraph(out, text->str, terminal);
    g_string_append(out, terminal->color ? "\033[0m" : "");
}

void cv_note_function(GArray *functions, cv_id *places, cv_id function)
{
    if (places[function] != CV_NONE)
        return;
    places[function] = functions->len;
    g_array_append_val(functions, function);
}

GStrv cv_printable_names(const cv_function *all, const cv_id *functions, size_t count, bool full)
{
    GStrv names = g_new0(char *, count + 1);
    cv_short_name *shortened = cv_short_names_create(all, functions, count);
    for (size_t i = 0; i < count; i++) {
        const cv_function *function = &all[functions[i]];
        g_autofree char *name = NULL;
        if (!full)
            name = g_strconcat(shortened[i].scope, shortened[i].base, NULL);
        else
            name = cv_name_with_line(function->name, function);
        names[i] = cv_printable(name, 0);
    }
    cv_short_names_destroy(shortened, count);
    return names;
}

GStrv cv_terminal_names(const cv_report *report, const cv_id *functions, size_t count)
{
    return cv_printable_names(report->graph->functions, functions, count, report->full_names);
}

cv_tint cv_tint_of(const cv_report *report, cv_id function, double self)
{
    if (report->comparison) {
        cv_verdict verdict = report->comparison->functions[function].self.verdict;
        return verdict == CV_SLOWER ? CV_HOT : verdict == CV_FASTER ? CV_COOL : CV_PLAIN;
    }
    double share = cv_graph_share(report->graph, self);
    return share >= 0.2 ? CV_HOT : share >= 0.05 ? CV_WARM : CV_PLAIN;
}

cv_words cv_calls_cell(uint64_t calls)
{
    return calls == CV_UNKNOWN ? (cv_words){""} : cv_format_exact(calls);
}
