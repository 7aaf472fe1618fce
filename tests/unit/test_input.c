#include "callviz/input.h"
#include "runner.h"

#include <stdlib.h>

/* Bytes, and their lines, each followed by '|', or by '~' if it has no line end. */
static const char *const split[][2] = {
    {"", ""},
    {"\n", "|"},
    {"a\nb\n", "a|b|"},
    {"a\nb", "a|b~"},
    {"a\r\n\r\nb\r\n", "a||b|"},
    {"a\r\r\nb\r\r\n", "a|b|"},
    {"a\rb\r", "a|b|"},
    {"a\r", "a~"},
    {" a \t\n\f\n", " a||"},
    {"\xEF\xBB\xBF"
     "a\n",
     "a|"},
    {"\xEF\xBB\xBF", ""},
};

START_TEST(splits_lines)
{
    g_autoptr(cv_input) input = cv_input_from_memory("text", cv_text_of(split[_i][0]));
    g_autoptr(GString) lines = g_string_new(NULL);
    uint64_t count = 0;
    for (cv_text line; cv_input_next_line(input, &line);) {
        ck_assert_uint_eq(strlen(line.start), line.length);
        ck_assert_uint_eq(cv_input_line_number(input), ++count);
        g_string_append(lines, line.start);
        g_string_append_c(lines, cv_input_line_is_unfinished(input) ? '~' : '|');
    }
    ck_assert_str_eq(lines->str, split[_i][1]);
    ck_assert(cv_input_check(input, NULL));
}
END_TEST

/* Lengths on both sides of the buffer's size, so that lines straddle every refill. */
START_TEST(keeps_lines_whole)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t length = 1; length < 1 << 20; length += length / 4 + 1) {
        g_autofree char *line = g_strnfill(length, (char)('a' + length % 26));
        g_string_append_printf(text, "%s\r\n", line);
    }
    g_autoptr(cv_input) input = cv_input_from_memory("text", cv_text_of(text->str));
    cv_text line;
    for (size_t length = 1; length < 1 << 20; length += length / 4 + 1) {
        g_autofree char *expected = g_strnfill(length, (char)('a' + length % 26));
        ck_assert(cv_input_next_line(input, &line) && cv_text_is(line, expected));
    }
    ck_assert(!cv_input_next_line(input, &line));
}
END_TEST

START_TEST(peeks_without_consuming)
{
    g_autofree char *text = g_strnfill(300000, 'x');
    text[299990] = '\n';
    g_autoptr(cv_input) input = cv_input_from_memory("text", cv_text_of(text));
    ck_assert_uint_gt(cv_input_peek(input).length, 299990);
    cv_input_skip(input, 10);
    cv_text rest;
    ck_assert(cv_input_read_all(input, &rest, NULL) && cv_text_is(rest, text + 10));
    ck_assert_uint_eq(cv_input_window(input, 1).length, 0);
}
END_TEST

/* A surrogate pair and a line end are 6 bytes, so some pair straddles a refill. */
START_TEST(converts_utf16)
{
    g_autoptr(GString) text = g_string_new("\xFF\xFE");
    for (int i = 0; i < 100000; i++)
        g_string_append_len(text, "\x35\xD8\x53\xDC\n\0", 6);
    size_t lost = (size_t)_i;
    g_autoptr(cv_input) input =
        cv_input_from_memory("text", (cv_text){text->str, text->len - lost});
    for (cv_text line; cv_input_next_line(input, &line);)
        if (!cv_text_is(line, "\xF0\x9D\x91\x93"))
            ck_abort_msg("misread: %s", line.start);
    ck_assert_uint_eq(cv_input_line_number(input), lost > 2 ? 99999 : 100000);
    ck_assert(cv_input_was_cut(input) == (lost != 0 && lost != 2));
    ck_assert(cv_input_check(input, NULL));
}
END_TEST

START_TEST(names_the_place_of_a_failure)
{
    g_autoptr(cv_input) input = cv_input_from_memory("text", cv_text_of("a\n"));
    g_autoptr(GError) early = NULL, late = NULL;
    cv_text line;
    cv_input_fail(input, &early, "%d", 1);
    cv_input_next_line(input, &line);
    cv_input_fail(input, &late, "%d", 2);
    ck_assert_str_eq(early->message, "text: 1");
    ck_assert_str_eq(late->message, "text:1: 2");
}
END_TEST

START_TEST(keeps_a_failure)
{
    g_autoptr(cv_input) input = cv_input_open(".", NULL);
    g_autoptr(GError) error = NULL;
    cv_text text;
    ck_assert(!cv_input_next_line(input, &text) && !cv_input_window(input, 1).length);
    ck_assert(!cv_input_check(input, &error));
    ck_assert(g_str_has_prefix(error->message, ".: cannot read it"));
}
END_TEST

/* `rest` is what the scan leaves, or NULL if it fails. */
static const struct {
    bool (*scan)(cv_text *text, uint64_t *value);
    const char *text, *rest;
    uint64_t value;
} integers[] = {
    {cv_scan_count, "012+3", "+3", 12},
    {cv_scan_count, "18446744073709551615", "", UINT64_MAX},
    {cv_scan_count, "18446744073709551616", NULL, 0},
    {cv_scan_count, "000000000000000000000007", "", 7},
    {cv_scan_count, " 1", NULL, 0},
    {cv_scan_count, "-1", NULL, 0},
    {cv_scan_hex, "0xfFg", "g", 255},
    {cv_scan_hex, "ffffffffffffffff", "", UINT64_MAX},
    {cv_scan_hex, "10000000000000000", NULL, 0},
    {cv_scan_hex, "0x", NULL, 0},
};

START_TEST(scans_integers)
{
    cv_text text = cv_text_of(integers[_i].text);
    uint64_t value = 0;
    ck_assert(integers[_i].scan(&text, &value) == (integers[_i].rest != NULL));
    ck_assert(cv_text_is(text, integers[_i].rest ? integers[_i].rest : integers[_i].text));
    ck_assert_uint_eq(value, integers[_i].value);
}
END_TEST

static const struct {
    bool (*scan)(cv_text *text, double *value);
    const char *text, *rest;
    double value;
} decimals[] = {
    {cv_scan_number, "0.19s", "s", 0.19},
    {cv_scan_number, ".5", "", 0.5},
    {cv_scan_number, "5.", ".", 5},
    {cv_scan_number, "1,5", ",5", 1},
    {cv_scan_number, "1.5E-3", "", 1.5e-3},
    {cv_scan_number, "2e+", "e+", 2},
    {cv_scan_number, "123456789012345678901234", "", 123456789012345678901234.0},
    {cv_scan_number, "1e999", NULL, 0},
    {cv_scan_number, "nan", NULL, 0},
    {cv_scan_number, "-1", NULL, 0},
    {cv_scan_local_number, "0,25", "", 0.25},
    {cv_scan_local_number, "0,25e2", "", 25},
    {cv_scan_local_number, "1, 2", ", 2", 1},
};

START_TEST(scans_decimals)
{
    cv_text text = cv_text_of(decimals[_i].text);
    double value = 0;
    ck_assert(decimals[_i].scan(&text, &value) == (decimals[_i].rest != NULL));
    ck_assert(cv_text_is(text, decimals[_i].rest ? decimals[_i].rest : decimals[_i].text));
    ck_assert(value == decimals[_i].value);
}
END_TEST

START_TEST(rounds_as_strtod_does)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        g_autofree char *digits = g_strdup_printf("%.*f", i % 18, g_rand_double(random) * i);
        cv_text text = cv_text_of(digits);
        double value = 0;
        if (!cv_scan_number(&text, &value) || value != strtod(digits, NULL))
            ck_abort_msg("%s is read as %.17g", digits, value);
    }
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("input");
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, splits_lines, 0, G_N_ELEMENTS(split));
    tcase_add_test(tests, keeps_lines_whole);
    tcase_add_test(tests, peeks_without_consuming);
    tcase_add_loop_test(tests, converts_utf16, 0, 6);
    tcase_add_test(tests, names_the_place_of_a_failure);
    tcase_add_test(tests, keeps_a_failure);
    tcase_add_loop_test(tests, scans_integers, 0, G_N_ELEMENTS(integers));
    tcase_add_loop_test(tests, scans_decimals, 0, G_N_ELEMENTS(decimals));
    tcase_add_test(tests, rounds_as_strtod_does);
    return run_tests("input", tests);
}
