/* The summary table of xperf's CPU sampling, exported as CSV: a row for each sample or group of
 * samples, with its stack, its weight in milliseconds and its count. */
#include "readers/reader.h"
#include "readers/xperf/numbers.h"
#include "readers/xperf/stacks.h"

#include <math.h>

typedef struct {
    double weight[XPERF_MARK_COUNT], samples[XPERF_MARK_COUNT];
} node_cost;

/* A number worth quoting in a message. */
typedef struct {
    uint64_t line; /* 0 if there is none */
    char text[32];
} example;

/* "1,234" cannot be read until the file shows which mark is its decimal one, so costs are summed
 * under both readings, and one is chosen at the end. */
typedef struct {
    cv_reading *reading;
    cv_xperf_layout layout;
    cv_xperf_stacks *stacks;
    GString *store;
    GArray *costs; /* of node_cost, by node */
    example proof[XPERF_MARK_COUNT], ambiguous;
    bool ambiguous_comma;
} xperf_parser;

/* A quick test, which spares other formats' lines a closer look. */
static bool names_a_cost(cv_text line)
{
    return cv_text_find(line, "eight") || cv_text_find(line, "ount") ||
           cv_text_find(line, "WEIGHT") || cv_text_find(line, "COUNT");
}

static cv_probe_result looks_like_xperf(cv_text head)
{
    enum { TITLE_LINES = 50 };
    cv_xperf_layout layout;
    cv_text line;
    for (int i = 0; i < TITLE_LINES && cv_scan_line(&head, &line); i++)
        if (names_a_cost(line) && cv_xperf_read_header(line, &layout))
            return CV_PROBE_YES;
    return CV_PROBE_NO;
}

static void remember(const xperf_parser *parser, example *kept, cv_text cell)
{
    if (kept->line)
        return;
    kept->line = cv_input_line_number(parser->reading->input);
    g_snprintf(kept->text, sizeof kept->text, "%.*s", (int)cell.length, cell.start);
}

static void note_proof(xperf_parser *parser, cv_text cell, const cv_xperf_number *number)
{
    if (isnan(number->with[XPERF_COMMA]))
        remember(parser, &parser->proof[XPERF_POINT], cell);
    else if (isnan(number->with[XPERF_POINT]))
        remember(parser, &parser->proof[XPERF_COMMA], cell);
}

static void note_marks(xperf_parser *parser, cv_text cell, const cv_xperf_number *number)
{
    note_proof(parser, cell, number);
    if (islessgreater(number->with[XPERF_POINT], number->with[XPERF_COMMA])) {
        remember(parser, &parser->ambiguous, cell);
        parser->ambiguous_comma |= cv_text_find(cell, ",") != NULL;
    }
}

/* A column that the table lacks counts as 1. */
static bool read_figure(const xperf_parser *parser, const cv_text *cells, cv_xperf_column column,
                        cv_xperf_number *number)
{
    *number = (cv_xperf_number){{1, 1}};
    return !parser->layout.place[column] ||
           cv_xperf_read_number(cells[column], column == XPERF_COUNT, number);
}

static cv_text process_of(const cv_text *cells)
{
    if (cells[XPERF_PROCESS_NAME].length)
        return cells[XPERF_PROCESS_NAME];
    cv_text process = cells[XPERF_PROCESS];
    const char *id =
        cv_text_ends_with(process, ")") ? memrchr(process.start, '(', process.length) : NULL;
    return id ? cv_text_trim(cv_text_between(process.start, id)) : process;
}

static cv_id add_thread(cv_profile *profile, cv_text process, cv_text cell)
{
    cv_xperf_number number;
    if (!cv_xperf_read_number(cell, true, &number))
        return process.length ? cv_profile_add_thread(profile, process, -1) : CV_NONE;
    /* An id has no decimals, so its marks can only group digits. */
    double id = fmax(number.with[XPERF_POINT], number.with[XPERF_COMMA]);
    return cv_profile_add_thread(profile, process, (int64_t)id);
}

/* Returns why the row is no sample, or NULL. */
static const char *add_row(xperf_parser *parser, const cv_text *cells)
{
    cv_xperf_number weight, count, other;
    if (!read_figure(parser, cells, XPERF_WEIGHT, &weight))
        return "the weight is not a number";
    if (!read_figure(parser, cells, XPERF_COUNT, &count))
        return "the count is not a whole number";
    if (!cells[XPERF_STACK].length && !cells[XPERF_FUNCTION].length)
        return "no stack and no function, as in a row of totals";
    note_marks(parser, cells[XPERF_WEIGHT], &weight);
    note_marks(parser, cells[XPERF_COUNT], &count);
    for (size_t column = XPERF_SHARE; column <= XPERF_TIMESTAMP; column++)
        if (cv_xperf_read_number(cells[column], false, &other))
            note_proof(parser, cells[column], &other);

    cv_text process = process_of(cells);
    if (cv_text_is(process, "Idle"))
        return NULL;
    cv_id thread = add_thread(parser->reading->profile, process, cells[XPERF_THREAD]);
    cv_id stack = cv_xperf_add_stack(parser->stacks, process, thread, cells);
    if (stack >= parser->costs->len)
        g_array_set_size(parser->costs, stack + 1);
    node_cost *cost = &g_array_index(parser->costs, node_cost, stack);
    for (size_t mark = 0; mark < XPERF_MARK_COUNT; mark++) {
        cost->weight[mark] += weight.with[mark];
        cost->samples[mark] += count.with[mark];
    }
    return NULL;
}

static bool is_empty_row(cv_text line)
{
    return strspn(line.start, ",;|\t\" ") == line.length;
}

/* Spreadsheets may leave the last row without a line end, so it is doubted only if it stops in a
 * cell that matters. */
static bool may_be_cut(const xperf_parser *parser, cv_text line)
{
    if (cv_text_ends_with(line, "\"") || line.start[line.length - 1] == parser->layout.separator)
        return cv_input_was_cut(parser->reading->input);
    for (size_t column = 0; column < XPERF_SHARE; column++)
        if (parser->layout.place[column] == parser->layout.width)
            return true;
    return false;
}

static bool read_rows(xperf_parser *parser, GError **error)
{
    cv_reading *reading = parser->reading;
    for (cv_text line; cv_reading_next_line(reading, &line);) {
        if (is_empty_row(line))
            continue;
        cv_text cells[XPERF_COLUMN_COUNT];
        size_t width = cv_xperf_read_row(&parser->layout, line, parser->store, cells);
        if (cv_input_line_is_unfinished(reading->input)) {
            if (width < parser->layout.width || may_be_cut(parser, line)) {
                cv_reading_cut_short(reading, "inside its last row, which was left out");
                break;
            }
            cells[XPERF_SHARE] = cells[XPERF_TIMESTAMP] = CV_NO_TEXT;
        }
        if (width && cv_text_starts_with(cells[XPERF_STACK], "|"))
            return cv_input_fail(
                reading->input, error,
                "the stacks were exported as a tree, with one frame in a row; move "
                "the Stack column to the right of the gold bar and export again");
        const char *fault = width ? add_row(parser, cells) : "not as many cells as the header";
        cv_xperf_layout repeated;
        if (fault && cv_xperf_read_header(line, &repeated) &&
            repeated.weights_in_a_second == parser->layout.weights_in_a_second)
            parser->layout = repeated;
        else if (fault)
            cv_reading_skip_line(reading, fault);
    }
    return true;
}

static bool choose_mark(const xperf_parser *parser, cv_xperf_mark *mark, GError **error)
{
    cv_input *input = parser->reading->input;
    const example *point = &parser->proof[XPERF_POINT], *comma = &parser->proof[XPERF_COMMA];
    *mark = comma->line ? XPERF_COMMA : XPERF_POINT;
    if (point->line && comma->line) {
        cv_input_set_line_number(input, comma->line);
        return cv_input_fail(input, error,
                             "%s fits only a locale with decimal commas, but %s on line "
                             "%" G_GUINT64_FORMAT " fits only one with decimal points; a "
                             "spreadsheet may have misread the numbers, so use xperf's own export",
                             comma->text, point->text, point->line);
    }
    /* Commas between the cells and only points within them is the tool's own way. */
    bool as_written = parser->layout.separator == ',' && !parser->ambiguous_comma;
    if (point->line || comma->line || !parser->ambiguous.line || as_written)
        return true;
    cv_input_set_line_number(input, parser->ambiguous.line);
    return cv_input_fail(input, error,
                         "%s is ambiguous, as no other number shows whether its mark is for "
                         "decimals or for thousands; save the weights with six decimals",
                         parser->ambiguous.text);
}

static void add_costs(const xperf_parser *parser, cv_xperf_mark mark)
{
    cv_profile *profile = parser->reading->profile;
    bool timed = parser->layout.place[XPERF_WEIGHT];
    cv_metric *metric = cv_profile_add_metric(profile, cv_text_of(timed ? "cpu time" : "samples"),
                                              cv_text_of(timed ? "seconds" : "samples"));
    metric->sampled = parser->layout.place[XPERF_COUNT];
    metric->period = timed ? 0 : 1;
    for (cv_id stack = 0; stack < parser->costs->len; stack++) {
        const node_cost *cost = &g_array_index(parser->costs, node_cost, stack);
        cv_profile_add_cost(profile, &metric->frame_self, stack,
                            timed ? cost->weight[mark] / parser->layout.weights_in_a_second
                                  : cost->samples[mark]);
        if (metric->sampled)
            cv_profile_add_cost(profile, &metric->frame_samples, stack, cost->samples[mark]);
    }
}

static bool find_header(xperf_parser *parser, GError **error)
{
    for (cv_text line; cv_reading_next_line(parser->reading, &line);)
        if (cv_xperf_read_header(line, &parser->layout))
            return true;
    cv_input_set_line_number(parser->reading->input, 0);
    return cv_input_fail(parser->reading->input, error,
                         "no row names a Stack column and a Weight or Count column; show them in "
                         "the summary table of CPU sampling, and export the full table");
}

static bool read_xperf(cv_reading *reading, GError **error)
{
    g_auto(cv_xperf_stacks) stacks;
    cv_xperf_stacks_init(&stacks, reading->profile);
    g_autoptr(GString) store = g_string_new(NULL);
    g_autoptr(GArray) costs = g_array_new(false, true, sizeof(node_cost));
    xperf_parser parser = {.reading = reading, .stacks = &stacks, .store = store, .costs = costs};
    cv_xperf_mark mark;
    if (!find_header(&parser, error) || !read_rows(&parser, error) ||
        !choose_mark(&parser, &mark, error))
        return false;
    add_costs(&parser, mark);
    if (!parser.layout.place[XPERF_STACK])
        cv_profile_warn(reading->profile, "no-stacks",
                        "the table has no Stack column, so there are no calls to draw; record with "
                        "-stackwalk profile, and show that column before exporting");
    return true;
}

const cv_reader cv_xperf_reader = {
    .format.name = "xperf", .probe = looks_like_xperf, .read = read_xperf};
