#include "readers/xperf/numbers.h"

#include <math.h>

enum { LONGEST_NUMBER = 64 };

static bool scan_group_mark(cv_text *text, cv_xperf_mark decimal)
{
    /* No-break spaces as UTF-8 and as Windows-1252, and Swiss apostrophes. */
    static const char *const marks[] = {" ", "\u00A0", "\u202F", "\xA0", "'", "\u2019"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (cv_scan_literal(text, marks[i]))
            return true;
    return cv_scan_literal(text, decimal == XPERF_POINT ? "," : ".");
}

static size_t copy_digits(cv_text *text, char **out)
{
    size_t count = 0;
    for (; count < text->length && cv_is_digit(text->start[count]); count++)
        *(*out)++ = text->start[count];
    *text = cv_text_after(*text, count);
    return count;
}

static double reading_with(cv_text text, cv_xperf_mark decimal)
{
    char plain[LONGEST_NUMBER + 1], *out = plain;
    size_t group = copy_digits(&text, &out);
    bool may_group = group >= 1 && group <= 3 && plain[0] != '0';
    /* The last group has three digits; India's earlier ones have two. */
    while (scan_group_mark(&text, decimal)) {
        group = copy_digits(&text, &out);
        bool more = decimal == XPERF_POINT && cv_text_starts_with(text, ",");
        if (!may_group || (group != 3 && !(group == 2 && more)))
            return NAN;
    }
    if (cv_scan_literal(&text, decimal == XPERF_POINT ? "." : ",")) {
        if (out == plain)
            *out++ = '0';
        *out++ = '.';
        if (copy_digits(&text, &out) == 0)
            return NAN;
    }
    /* Only an exponent may be left. */
    memcpy(out, text.start, text.length);
    cv_text rest = cv_text_between(plain, out + text.length);
    double value;
    bool sound = text.length == 0 || g_ascii_tolower(text.start[0]) == 'e';
    return sound && cv_scan_number(&rest, &value) && rest.length == 0 ? value : NAN;
}

bool cv_xperf_read_number(cv_text cell, bool whole, cv_xperf_number *number)
{
    if (cell.length == 0 || cell.length > LONGEST_NUMBER)
        return false;
    bool any = false;
    for (cv_xperf_mark mark = 0; mark < XPERF_MARK_COUNT; mark++) {
        double value = reading_with(cell, mark);
        bool fits = isfinite(value) && (!whole || (value == floor(value) && value < 0x1p53));
        number->with[mark] = fits ? value : NAN;
        any |= fits;
    }
    return any;
}
