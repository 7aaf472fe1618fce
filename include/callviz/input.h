/* Bytes and lines from a file or a pipe, and the scanning of text.
 *
 * gzip is unpacked, UTF-16 with a byte-order mark is converted, and a UTF-8 mark is dropped, as
 * are the escape sequences in a terminal's text. Failures are sticky: reading stops as if at the
 * end, and `cv_input_check` gives the cause. */
#ifndef CALLVIZ_INPUT_H
#define CALLVIZ_INPUT_H

#include "callviz/base.h"

typedef struct cv_input cv_input;

/* "-" is standard input. */
cv_input *cv_input_open(const char *path, GError **error);
/* These two borrow the descriptor or the bytes. `name` is for messages. */
cv_input *cv_input_from_descriptor(const char *name, int descriptor);
cv_input *cv_input_from_memory(const char *name, cv_text bytes);
void cv_input_destroy(cv_input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_input, cv_input_destroy)

const char *cv_input_name(const cv_input *input);

/* Before any reading: the first 64 KiB or more, with one whole line at least. Consumes nothing. */
cv_text cv_input_peek(cv_input *input);

/* Fails if the input holds nothing but white space. */
bool cv_input_has_content(cv_input *input, GError **error);

/* The next line, without its line end and trailing blanks, and followed by a NUL. It lasts until
 * the next read. Returns false at the end. */
bool cv_input_next_line(cv_input *input, cv_text *line);
/* A crash or a bad copy leaves blocks of zeros. From now on, `cv_input_next_line` calls `report`
 * for each line that holds some, and goes on to the next. */
void cv_input_on_zeros(cv_input *input, void (*report)(void *data), void *data);
/* How many of the lines read were not blank. */
uint64_t cv_input_filled_lines(const cv_input *input);
/* The number of the last line read, from 1; 0 before the first. */
uint64_t cv_input_line_number(const cv_input *input);
/* For parsers that count lines themselves. */
void cv_input_set_line_number(cv_input *input, uint64_t number);
/* Whether the last line read ran into the end of the input, with no line end. */
bool cv_input_line_is_unfinished(const cv_input *input);

/* For formats with their own records: the unread bytes, `wanted` or more unless the input ends
 * first, and then a NUL. `cv_input_skip` consumes some of them. */
cv_text cv_input_window(cv_input *input, size_t wanted);
void cv_input_skip(cv_input *input, size_t count);
/* The same for bytes that make `count` whole lines, none of them blank. */
void cv_input_skip_lines(cv_input *input, size_t length, uint64_t count);
/* All the rest, for formats held whole. It lasts as long as the input. */
bool cv_input_read_all(cv_input *input, cv_text *bytes, GError **error);

/* Whether the gzip stream around the data broke off. */
bool cv_input_was_cut(const cv_input *input);
/* False, with the cause, if reading failed or passed a limit. */
bool cv_input_check(const cv_input *input, GError **error);
/* Sets "FILE:LINE: message", or "FILE: message" before any line, and returns false. */
bool cv_input_fail(const cv_input *input, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* The same with CV_ERROR_EMPTY, unless the input was cut. */
bool cv_input_fail_as_empty(const cv_input *input, GError **error, const char *message);

/* Scanning. Each `cv_scan_` function consumes from the front of `text`, and on failure leaves it
 * as it was. None skips leading blanks unless it says so. */

static inline bool cv_is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\f';
}

static inline bool cv_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline cv_text cv_text_after(cv_text text, size_t count)
{
    return (cv_text){text.start + count, text.length - count};
}

static inline bool cv_text_starts_with(cv_text text, const char *prefix)
{
    size_t length = strlen(prefix);
    return text.length >= length && (length == 0 || memcmp(text.start, prefix, length) == 0);
}

static inline bool cv_text_ends_with(cv_text text, const char *suffix)
{
    size_t length = strlen(suffix);
    return text.length >= length &&
           cv_text_starts_with(cv_text_after(text, text.length - length), suffix);
}

static inline bool cv_text_is(cv_text text, const char *string)
{
    return text.length == strlen(string) && cv_text_starts_with(text, string);
}

static inline bool cv_text_equals(cv_text a, cv_text b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.start, b.start, a.length) == 0);
}

/* The first occurrence, or NULL. */
static inline const char *cv_text_find(cv_text text, const char *needle)
{
    return text.length ? memmem(text.start, text.length, needle, strlen(needle)) : NULL;
}

/* Returns whether there were any. */
static inline bool cv_scan_blanks(cv_text *text)
{
    size_t count = 0;
    while (count < text->length && cv_is_blank(text->start[count]))
        count++;
    if (count)
        *text = cv_text_after(*text, count);
    return count > 0;
}

static inline cv_text cv_text_trim(cv_text text)
{
    cv_scan_blanks(&text);
    while (text.length && cv_is_blank(text.start[text.length - 1]))
        text.length--;
    return text;
}

static inline bool cv_scan_literal(cv_text *text, const char *literal)
{
    if (!cv_text_starts_with(*text, literal))
        return false;
    *text = cv_text_after(*text, strlen(literal));
    return true;
}

/* Decimal digits. Fails on overflow. */
static inline bool cv_scan_count(cv_text *text, uint64_t *value)
{
    size_t count = 0;
    uint64_t sum = 0;
    for (; count < text->length && cv_is_digit(text->start[count]); count++) {
        uint64_t digit = (uint64_t)(text->start[count] - '0');
        if (count >= 19 && sum > (UINT64_MAX - digit) / 10)
            return false;
        sum = sum * 10 + digit;
    }
    if (count == 0)
        return false;
    *text = cv_text_after(*text, count);
    *value = sum;
    return true;
}

/* Hexadecimal digits, with or without "0x". Fails on overflow. */
bool cv_scan_hex(cv_text *text, uint64_t *value);
/* An unsigned decimal, with an optional fraction and exponent. */
bool cv_scan_number(cv_text *text, double *value);
/* The same, where the format has no other use for commas and so "0,25" is a quarter too. */
bool cv_scan_local_number(cv_text *text, double *value);
/* Skips blanks, then takes all up to the next blank. */
bool cv_scan_word(cv_text *text, cv_text *word);
/* Web pages pad with no-break spaces. Returns the line, or a copy in `buffer` with plain ones. */
cv_text cv_plain_spaces(cv_text line, GString *buffer);
/* Takes a line as `cv_input_next_line` would, but with no NUL after it. For probes. */
bool cv_scan_line(cv_text *text, cv_text *line);

#endif
