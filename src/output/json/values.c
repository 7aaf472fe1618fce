#include "output/json/values.h"

#include <math.h>

/* Any decimal under this, without its point, survives a double. */
#define FIFTEEN_DIGITS 1e15

void cv_json_put_string(GString *out, const char *before, const char *text)
{
    g_string_append(out, before);
    if (!text) {
        g_string_append(out, "null");
        return;
    }
    g_string_append_c(out, '"');
    for (const char *at = text; *at;) {
        const char *plain = at;
        while ((unsigned char)*at >= 0x20 && *at != '"' && *at != '\\' && *at != 0x7F)
            at++;
        g_string_append_len(out, plain, at - plain);
        if (*at == '"' || *at == '\\')
            g_string_append_printf(out, "\\%c", *at++);
        else if (*at)
            g_string_append_printf(out, "\\u%04x", (unsigned)*at++);
    }
    g_string_append_c(out, '"');
}

/* Writes digits / 10^places, without zeros at the end of a fraction. */
static void put_decimal(GString *out, uint64_t digits, int places)
{
    for (; places > 0 && digits % 10 == 0; places--)
        digits /= 10;
    char text[48];
    char *start = text + sizeof text;
    for (int written = 0; digits || written <= places; written++, digits /= 10) {
        if (written && written == places)
            *--start = '.';
        *--start = (char)('0' + digits % 10);
    }
    g_string_append_len(out, start, text + sizeof text - start);
}

/* Both operands are exact, so the division rounds just as reading the decimal does. */
static bool put_short_decimal(GString *out, double value)
{
    double scale = 1;
    int places = 0;
    for (; places < 22 && value * scale * 10 < FIFTEEN_DIGITS; places++)
        scale *= 10;
    double digits = rint(value * scale);
    if (digits / scale != value)
        return false;
    put_decimal(out, (uint64_t)digits, places);
    return true;
}

void cv_json_put_number(GString *out, const char *before, double value)
{
    g_string_append(out, before);
    if (!isfinite(value)) {
        g_string_append(out, "null");
        return;
    }
    if (value >= 0 && value < 0x1p53 && value == floor(value)) {
        put_decimal(out, (uint64_t)value, 0);
        return;
    }
    bool is_ordinary = value >= 1e-8 && value < FIFTEEN_DIGITS;
    if (is_ordinary && put_short_decimal(out, value))
        return;
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (size_t i = is_ordinary; i < G_N_ELEMENTS(formats); i++) {
        g_ascii_formatd(text, sizeof text, formats[i], value);
        if (i + 1 == G_N_ELEMENTS(formats) || g_ascii_strtod(text, NULL) == value)
            break;
    }
    g_string_append(out, text);
}

void cv_json_put_count(GString *out, const char *before, uint64_t count)
{
    g_string_append(out, before);
    if (count == CV_UNKNOWN)
        g_string_append(out, "null");
    else
        put_decimal(out, count, 0);
}

void cv_json_put_id(GString *out, const char *before, cv_id id)
{
    cv_json_put_count(out, before, id == CV_NONE ? CV_UNKNOWN : id);
}

void cv_json_put_truth(GString *out, const char *before, bool truth)
{
    g_string_append(out, before);
    g_string_append(out, truth ? "true" : "false");
}
