#include "readers/xperf/table.h"

/* The tool quotes nothing, not even `map<int, int>` or `1,234.5`, so a row is split by each of
 * these rules in turn until it has as many cells as the header. */
typedef struct {
    bool needs_space; /* a separator counts only before a space */
    bool nests;       /* a separator does not count inside brackets */
} split_rule;

typedef struct {
    cv_text rest;
    bool ended, broken;
    char separator;
    split_rule rule;
} row_cursor;

static void copy_quoted(row_cursor *row, GString *store)
{
    for (;;) {
        const char *quote = memchr(row->rest.start, '"', row->rest.length);
        if (!quote) {
            row->broken = true;
            return;
        }
        g_string_append_len(store, row->rest.start, quote - row->rest.start);
        row->rest = cv_text_after(row->rest, (size_t)(quote - row->rest.start) + 1);
        if (!cv_scan_literal(&row->rest, "\""))
            return;
        g_string_append_c(store, '"');
    }
}

/* The length of the symbol in "operator<<" and its kin, if one starts at `at`. */
static size_t operator_length(cv_text text, size_t at)
{
    static const char *const symbols[] = {"<=>", "<<", ">>", "->", "<", ">", ","};
    if (!cv_text_ends_with((cv_text){text.start, at}, "operator"))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        if (cv_text_starts_with(cv_text_after(text, at), symbols[i]))
            return strlen(symbols[i]);
    return 0;
}

static size_t bare_length(const row_cursor *row)
{
    cv_text text = row->rest;
    size_t depth = 0;
    for (size_t at = 0; at < text.length; at++) {
        char c = text.start[at];
        if (c != row->separator && c != '<' && c != '>' && c != '(' && c != ')')
            continue;
        size_t symbol = row->rule.nests ? operator_length(text, at) : 0;
        if (symbol)
            at += symbol - 1;
        else if (c == '<' || c == '(')
            depth += row->rule.nests;
        else if (c != row->separator)
            depth -= depth > 0;
        else if (depth == 0 &&
                 (!row->rule.needs_space || at + 1 == text.length || text.start[at + 1] == ' '))
            return at;
    }
    return text.length;
}

/* Appends the next cell to `store`, which must already have room, so that cells never move. */
static bool next_cell(row_cursor *row, GString *store, cv_text *cell)
{
    if (row->ended || row->broken)
        return false;
    size_t start = store->len;
    while (cv_scan_literal(&row->rest, " "))
        continue;
    if (cv_scan_literal(&row->rest, "\""))
        copy_quoted(row, store);
    size_t bare_start = store->len, length = bare_length(row);
    g_string_append_len(store, row->rest.start, (gssize)length);
    /* A separator inside a name was a comma until a spreadsheet split the name there. */
    for (size_t i = bare_start; row->separator != ',' && i < store->len; i++)
        if (store->str[i] == row->separator)
            store->str[i] = ',';
    row->ended = length == row->rest.length;
    row->rest = cv_text_after(row->rest, length + !row->ended);
    *cell = cv_text_trim(cv_text_between(store->str + start, store->str + store->len));
    return true;
}

static void make_room(GString *store, cv_text line)
{
    g_string_truncate(g_string_set_size(store, line.length), 0);
}

static size_t split_row(const cv_xperf_layout *layout, cv_text line, split_rule rule,
                        GString *store, cv_text *cells)
{
    row_cursor row = {.rest = line, .separator = layout->separator, .rule = rule};
    make_room(store, line);
    memset(cells, 0, XPERF_COLUMN_COUNT * sizeof *cells);
    size_t count = 0;
    for (cv_text cell; next_cell(&row, store, &cell);) {
        if (++count > layout->width && cell.length)
            return 0;
        for (size_t column = 0; column < XPERF_COLUMN_COUNT; column++)
            if (layout->place[column] == count)
                cells[column] = cell;
    }
    /* Tabs at the end of a line are lost with its other blanks. */
    bool fits = count >= layout->width || (layout->separator == '\t' && !rule.nests);
    return fits && !row.broken ? count : 0;
}

size_t cv_xperf_read_row(const cv_xperf_layout *layout, cv_text line, GString *store,
                         cv_text *cells)
{
    static const split_rule rules[] = {{true, false}, {true, true}, {false, true}, {false, false}};
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(rules) && count == 0; i++)
        if (layout->spaced || !rules[i].needs_space)
            count = split_row(layout, line, rules[i], store, cells);
    return count;
}

/* Windows Performance Analyzer adds to the titles: "Weight (in view) (ms)", "TimeStamp (s)". */
static bool has_title(cv_text cell, const char *title)
{
    size_t length = strlen(title);
    if (cell.length < length || g_ascii_strncasecmp(cell.start, title, length) != 0)
        return false;
    cv_text rest = cv_text_trim(cv_text_after(cell, length));
    return rest.length == 0 || (rest.start[0] == '(' && !cv_text_find(rest, "%"));
}

static double weights_in_a_second(cv_text title)
{
    if (cv_text_find(title, "(s)"))
        return 1;
    if (cv_text_find(title, "(us)") || cv_text_find(title, "(μs)"))
        return 1e6;
    return cv_text_find(title, "(ns)") ? 1e9 : 1e3;
}

static bool split_header(cv_text line, char separator, GString *store, cv_xperf_layout *layout)
{
    static const char *const titles[XPERF_COLUMN_COUNT] = {
        "Process Name", "Process", "Thread ID", "Stack",    "Module",
        "Function",     "Weight",  "Count",     "% Weight", "TimeStamp"};
    *layout = (cv_xperf_layout){.separator = separator,
                                .spaced = separator == ',' && cv_text_find(line, ", ")};
    row_cursor row = {.rest = line, .separator = separator};
    make_room(store, line);
    size_t count = 0;
    for (cv_text cell; next_cell(&row, store, &cell);) {
        count++;
        if (cell.length)
            layout->width = count;
        for (size_t column = 0; column < XPERF_COLUMN_COUNT; column++) {
            if (layout->place[column] || !has_title(cell, titles[column]))
                continue;
            layout->place[column] = count;
            if (column == XPERF_WEIGHT)
                layout->weights_in_a_second = weights_in_a_second(cell);
        }
    }
    const size_t *has = layout->place;
    return (has[XPERF_STACK] || (has[XPERF_MODULE] && has[XPERF_FUNCTION])) &&
           (has[XPERF_WEIGHT] || has[XPERF_COUNT]);
}

bool cv_xperf_read_header(cv_text line, cv_xperf_layout *layout)
{
    enum { LONGEST_HEADER = 4096 };
    if (line.length == 0 || line.length > LONGEST_HEADER)
        return false;
    /* Retyped titles have no-break spaces, wide or square brackets, and either sign for micro. */
    g_autofree char *valid = g_utf8_make_valid(line.start, (gssize)line.length);
    g_autofree char *plain = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKC);
    line = cv_text_of(g_strdelimit(g_strdelimit(plain, "[", '('), "]", ')'));
    g_autoptr(GString) store = g_string_new(NULL);
    for (const char *separator = ",;\t|"; *separator; separator++)
        if (strchr(plain, *separator) && split_header(line, *separator, store, layout))
            return true;
    return false;
}
