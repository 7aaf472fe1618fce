#include "callviz/input.h"

#include <math.h>

bool cv_scan_hex(cv_text *text, uint64_t *value)
{
    cv_text rest = *text;
    if (!cv_scan_literal(&rest, "0x"))
        cv_scan_literal(&rest, "0X");
    size_t count = 0;
    uint64_t sum = 0;
    for (; count < rest.length && g_ascii_isxdigit(rest.start[count]); count++) {
        if (sum >> 60)
            return false;
        char digit = rest.start[count];
        sum = sum << 4 | (uint64_t)(digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10);
    }
    if (count == 0)
        return false;
    *text = cv_text_after(rest, count);
    *value = sum;
    return true;
}

static size_t skip_digits(cv_text text, size_t at, uint64_t *digits)
{
    for (; at < text.length && cv_is_digit(text.start[at]); at++)
        *digits = *digits * 10 + (uint64_t)(text.start[at] - '0');
    return at;
}

static size_t skip_exponent(cv_text text, size_t at)
{
    if (at + 1 >= text.length || (text.start[at] | 0x20) != 'e')
        return at;
    size_t first = at + 1 + (text.start[at + 1] == '+' || text.start[at + 1] == '-');
    uint64_t ignored = 0;
    size_t end = skip_digits(text, first, &ignored);
    return end > first ? end : at;
}

static bool scan_decimal(cv_text *text, char other_point, double *value)
{
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    uint64_t digits = 0;
    size_t whole = skip_digits(*text, 0, &digits), end = whole, decimals = 0;
    if (end + 1 < text->length && (text->start[end] == '.' || text->start[end] == other_point) &&
        cv_is_digit(text->start[end + 1])) {
        end = skip_digits(*text, end + 1, &digits);
        decimals = end - whole - 1;
    }
    if (end == 0)
        return false;
    size_t length = skip_exponent(*text, end);
    /* Up to 15 digits, one division gives the correctly rounded value. */
    if (length == end && whole + decimals < G_N_ELEMENTS(powers)) {
        *value = (double)digits / powers[decimals];
    } else {
        g_autofree char *copy = g_strdelimit(g_strndup(text->start, length), ",", '.');
        double number = g_ascii_strtod(copy, NULL);
        if (!isfinite(number))
            return false;
        *value = number;
    }
    *text = cv_text_after(*text, length);
    return true;
}

bool cv_scan_number(cv_text *text, double *value)
{
    return scan_decimal(text, '.', value);
}

bool cv_scan_local_number(cv_text *text, double *value)
{
    return scan_decimal(text, ',', value);
}

bool cv_scan_word(cv_text *text, cv_text *word)
{
    cv_text rest = *text;
    cv_scan_blanks(&rest);
    size_t length = 0;
    while (length < rest.length && !cv_is_blank(rest.start[length]))
        length++;
    if (length == 0)
        return false;
    *word = (cv_text){rest.start, length};
    *text = cv_text_after(rest, length);
    return true;
}

cv_text cv_plain_spaces(cv_text line, GString *buffer)
{
    if (line.length == 0 || !memchr(line.start, 0xC2, line.length))
        return line;
    g_string_truncate(buffer, 0);
    while (line.length) {
        if (cv_scan_literal(&line, "\xC2\xA0")) {
            g_string_append_c(buffer, ' ');
        } else {
            g_string_append_c(buffer, line.start[0]);
            line = cv_text_after(line, 1);
        }
    }
    while (buffer->len && cv_is_blank(buffer->str[buffer->len - 1]))
        g_string_truncate(buffer, buffer->len - 1);
    return (cv_text){buffer->str, buffer->len};
}

enum { LINE_PIECE = 256 };

/* Searches piece by piece, as a text may be long and have only one kind of line end. */
static size_t length_of_line(cv_text text)
{
    for (size_t done = 0; done < text.length; done += LINE_PIECE) {
        const char *piece = text.start + done;
        size_t length = MIN(LINE_PIECE, text.length - done);
        const char *feed = memchr(piece, '\n', length);
        const char *carriage = memchr(piece, '\r', feed ? (size_t)(feed - piece) : length);
        if (carriage || feed)
            return (size_t)((carriage ? carriage : feed) - text.start);
    }
    return text.length;
}

bool cv_scan_line(cv_text *text, cv_text *line)
{
    if (text->length == 0)
        return false;
    size_t length = length_of_line(*text);
    *line = (cv_text){text->start, length};
    *text = cv_text_after(*text, length);
    while (cv_scan_literal(text, "\r") && cv_text_starts_with(*text, "\r\n"))
        continue;
    cv_scan_literal(text, "\n");
    while (line->length && cv_is_blank(line->start[line->length - 1]))
        line->length--;
    return true;
}
