#include "readers/gprof/rows.h"

/* Most of a report is padding, so it is skipped eight bytes at a time. */
static inline void skip_blanks(cv_text *text)
{
    uint64_t others = 0;
    while (others == 0 && text->length >= sizeof others) {
        memcpy(&others, text->start, sizeof others);
        others = GUINT64_FROM_LE(others) ^ 0x2020202020202020U;
        *text = cv_text_after(*text, others ? (size_t)__builtin_ctzll(others) / 8 : sizeof others);
    }
    if (text->length && (unsigned char)text->start[0] <= ' ')
        cv_scan_blanks(text);
}

static inline bool scan_char(cv_text *text, char wanted)
{
    if (text->length == 0 || text->start[0] != wanted)
        return false;
    *text = cv_text_after(*text, 1);
    return true;
}

/* Moves `text` past a column that ends at `rest`, if a blank follows. */
static inline bool end_column(cv_text *text, cv_text rest)
{
    if (rest.length == 0 || !cv_is_blank(rest.start[0]))
        return false;
    skip_blanks(&rest);
    *text = rest;
    return true;
}

/* Without a histogram gprof divides by zero, which each C library spells in its own way. */
static bool scan_undefined(cv_text *text)
{
    static const char *const spellings[] = {"nan", "NaN",  "NaNQ", "nan(ind)",
                                            "inf", "1.#J", "0.00"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        cv_text rest = *text;
        scan_char(&rest, '-');
        if (cv_scan_literal(&rest, spellings[i]) && end_column(text, rest))
            return true;
    }
    return false;
}

/* A cost always has a fraction, which is what tells it from a count. */
static bool scan_any_cost(cv_text *text, double *cost)
{
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    cv_text rest = *text;
    uint64_t whole, fraction;
    if (cv_scan_count(&rest, &whole)) {
        if (!scan_char(&rest, '.') && !scan_char(&rest, ','))
            return false;
        size_t before = rest.length;
        if (cv_scan_count(&rest, &fraction) && before - rest.length < G_N_ELEMENTS(powers) &&
            end_column(text, rest)) {
            double power = powers[before - rest.length];
            *cost = ((double)whole * power + (double)fraction) / power;
            return true;
        }
    }
    *cost = 0;
    return scan_undefined(text);
}

/* Nearly every cost in a large report has the form 0.00. */
G_ALWAYS_INLINE static inline bool scan_cost(cv_text *text, double *cost)
{
    const char *c = text->start;
    if (text->length < 5 || c[1] != '.' || c[4] != ' ' || !cv_is_digit(c[0]) ||
        !cv_is_digit(c[2]) || !cv_is_digit(c[3]))
        return scan_any_cost(text, cost);
    *cost = (double)((c[0] - '0') * 100 + (c[2] - '0') * 10 + (c[3] - '0')) / 100;
    return end_column(text, cv_text_after(*text, 4));
}

/* "3", "3/7" or "3+81". */
static inline bool scan_calls(cv_text *text, cv_gprof_row *row)
{
    cv_text rest = *text;
    uint64_t calls;
    if (!cv_scan_count(&rest, &calls) || calls == CV_UNKNOWN)
        return false;
    if (scan_char(&rest, '/') && !cv_scan_count(&rest, &row->all_calls))
        return false;
    if (scan_char(&rest, '+') && !cv_scan_count(&rest, &row->recursive_calls))
        return false;
    row->calls = calls;
    return end_column(text, rest);
}

bool cv_gprof_scan_index(cv_text *text, cv_id *index)
{
    cv_text rest = *text;
    uint64_t number;
    if ((!scan_char(&rest, '[') && !scan_char(&rest, '(')) || !cv_scan_count(&rest, &number))
        return false;
    bool closed = scan_char(&rest, ']') || scan_char(&rest, ')');
    *index = (cv_id)number;
    return (closed || number > 9999) && number < CV_NONE && end_column(text, rest);
}

static inline cv_text text_before(cv_text text, const char *end)
{
    while (end > text.start && cv_is_blank(end[-1]))
        end--;
    return cv_text_between(text.start, end);
}

static inline bool strip_index(cv_gprof_row *row)
{
    cv_text label = row->label;
    if (label.length < 5)
        return false;
    const char *close = label.start + label.length - 1, *first = close;
    uint64_t number = 0;
    for (uint64_t power = 1; first > label.start + 3 && cv_is_digit(first[-1]) && power < CV_NONE;
         power *= 10)
        number += power * (uint64_t)(*--first - '0');
    bool suppressed = *close == ')' && first[-1] == '(';
    if (!(suppressed || (*close == ']' && first[-1] == '[')) || !cv_is_blank(first[-2]) ||
        first == close || number >= CV_NONE)
        return false;
    row->index = (cv_id)number;
    row->suppressed = suppressed;
    row->label = text_before(label, first - 1);
    return true;
}

/* A mark is words and a number in angle brackets, in any language. Template arguments differ: they
 * touch their name, or hold punctuation. */
static inline void strip_cycle_mark(cv_gprof_row *row)
{
    cv_text label = row->label;
    if (label.length < 2 || label.start[label.length - 1] != '>')
        return;
    bool digit = false, blank = false;
    const char *open = label.start + label.length - 2;
    for (; open > label.start && !strchr("<>,:()*&", *open); open--) {
        digit |= cv_is_digit(*open);
        blank |= cv_is_blank(*open);
    }
    if (*open != '<' || !digit || !blank)
        return;
    if (open == label.start) {
        row->whole_cycle = true;
    } else if (cv_is_blank(open[-1])) {
        row->in_cycle = true;
        row->label = text_before(label, open);
    }
}

bool cv_gprof_take_label(cv_text text, cv_gprof_row *row)
{
    row->label = text;
    row->whole_length = (uint32_t)text.length;
    if (!strip_index(row))
        return false;
    strip_cycle_mark(row);
    return true;
}

/* No symbol starts with a digit, so such a name is a column that failed to parse. */
static inline bool starts_name(cv_text text)
{
    scan_char(&text, '-'); /* a sign, or the start of Objective-C's -[Class method] */
    return text.length && !cv_is_digit(text.start[0]);
}

static cv_gprof_shape parse_indexed_row(cv_text text, cv_gprof_row *row)
{
    cv_id cut_index;
    double children;
    if (!cv_gprof_scan_index(&text, &cut_index))
        return CV_GPROF_TEXT;
    if (!scan_cost(&text, &row->percent))
        return starts_name(text) ? CV_GPROF_NAMES : CV_GPROF_DAMAGED;
    if (!scan_cost(&text, &row->self) || !scan_cost(&text, &children))
        return CV_GPROF_DAMAGED;
    scan_calls(&text, row);
    return starts_name(text) && cv_gprof_take_label(text, row) ? CV_GPROF_PRIMARY
                                                               : CV_GPROF_DAMAGED;
}

/* GNU gprof prints two costs for each call; FreeBSD's may print whole numbers, or a percentage. */
static bool skip_cost_per_call(cv_text *text)
{
    cv_text rest = *text;
    double cost;
    if (scan_cost(text, &cost))
        return true;
    if (!cv_scan_local_number(&rest, &cost))
        return false;
    scan_char(&rest, '%');
    return end_column(text, rest);
}

static cv_gprof_shape parse_flat_tail(cv_text text, cv_gprof_row *row)
{
    if (scan_calls(&text, row) && skip_cost_per_call(&text))
        skip_cost_per_call(&text);
    if (!starts_name(text))
        return CV_GPROF_DAMAGED;
    cv_gprof_take_label(text, row);
    return CV_GPROF_FLAT;
}

static cv_gprof_shape parse_numeric_row(cv_text text, cv_gprof_row *row)
{
    double first = 0, second = 0;
    if (scan_cost(&text, &first)) {
        if (!scan_cost(&text, &second))
            return CV_GPROF_DAMAGED;
        if (scan_cost(&text, &row->self)) {
            row->percent = first;
            row->cumulative = second;
            return parse_flat_tail(text, row);
        }
    }
    row->self = first;
    if (!scan_calls(&text, row) || !starts_name(text))
        return CV_GPROF_DAMAGED;
    if (cv_gprof_take_label(text, row))
        return CV_GPROF_ARC;
    /* sprof's word for a caller outside the library. */
    return cv_text_is(text, "<UNKNOWN>") ? CV_GPROF_BLANK : CV_GPROF_DAMAGED;
}

/* Word processors turn runs of hyphens into long dashes. */
static bool is_separator(cv_text text)
{
    while (cv_scan_literal(&text, "--------"))
        ;
    while (scan_char(&text, '-') || cv_scan_literal(&text, "—") || cv_scan_literal(&text, "–"))
        ;
    return text.length == 0;
}

static cv_gprof_shape parse_shape(cv_text text, cv_gprof_row *row)
{
    if (text.length == 0)
        return CV_GPROF_BLANK;
    char first = text.start[0];
    /* AIX's gprof prints a piece of its format string before the word. */
    if (first == '6' && cv_text_starts_with(text, "6.6s") && cv_text_ends_with(text, ">"))
        return CV_GPROF_NO_CALLER;
    if (cv_is_digit(first))
        return parse_numeric_row(text, row);
    if (first == '[' || first == '(')
        return parse_indexed_row(text, row);
    if (first == '<' && memchr(text.start, '>', text.length) == text.start + text.length - 1)
        return CV_GPROF_NO_CALLER;
    if (is_separator(text))
        return CV_GPROF_SEPARATOR;
    cv_text rest = text;
    return scan_undefined(&rest) ? parse_numeric_row(text, row) : CV_GPROF_TEXT;
}

void cv_gprof_parse_row(cv_text line, cv_gprof_row *row)
{
    *row = (cv_gprof_row){.calls = CV_UNKNOWN, .index = CV_NONE};
    skip_blanks(&line);
    row->shape = parse_shape(line, row);
}

/* The "(" that matches a final ")", or NULL. A path may hold parentheses of its own. */
static const char *find_opening(cv_text text)
{
    size_t depth = 0;
    for (size_t i = text.length; i-- > 0;) {
        depth += text.start[i] == ')';
        if (text.start[i] == '(' && --depth == 0)
            return text.start + i;
    }
    return NULL;
}

cv_gprof_place cv_gprof_parse_label(cv_text label)
{
    const cv_gprof_place plain = {.name = label};
    const char *open = cv_text_ends_with(label, ")") ? find_opening(label) : NULL;
    if (!open || open == label.start || open[-1] != ' ')
        return plain;
    const char *close = label.start + label.length - 1;
    const char *colon = memrchr(open, ':', (size_t)(close - open));
    if (!colon)
        return plain;

    cv_gprof_place place = {text_before(label, open), cv_text_between(open + 1, colon), 0, 0,
                            false};
    cv_text rest = cv_text_between(colon + 1, close);
    uint64_t line;
    if (!cv_scan_count(&rest, &line) || line > UINT32_MAX)
        return plain;
    place.line = (uint32_t)line;
    place.is_line = cv_scan_literal(&rest, " @ ") && cv_scan_hex(&rest, &place.address);
    return rest.length == 0 ? place : plain;
}
