#include "readers/frames.h"

bool cv_take_bracketed(cv_text *text, cv_text *inside)
{
    if (!cv_text_ends_with(*text, ")"))
        return false;
    size_t open = text->length - 1;
    for (size_t depth = 1; depth > 0;) {
        if (open == 0)
            return false;
        char c = text->start[--open];
        if (c == ')')
            depth++;
        else if (c == '(')
            depth--;
    }
    if (open > 0 && !cv_is_blank(text->start[open - 1]))
        return false;
    *inside = (cv_text){text->start + open + 1, text->length - open - 2};
    *text = cv_text_trim((cv_text){text->start, open});
    return true;
}

bool cv_take_offset(cv_text *text)
{
    cv_text rest = *text;
    while (rest.length && g_ascii_isxdigit(rest.start[rest.length - 1]))
        rest.length--;
    if (!cv_text_ends_with(rest, "+0x"))
        return false;
    text->length = rest.length - strlen("+0x");
    return true;
}

bool cv_take_any_offset(cv_text *text)
{
    cv_text rest = *text, size = cv_path_base(rest);
    if (size.length < rest.length && cv_text_starts_with(size, "0x") && cv_is_hex_word(size))
        rest.length -= size.length + 1;
    if (!cv_take_offset(&rest)) {
        for (rest = *text; rest.length && cv_is_digit(rest.start[rest.length - 1]);)
            rest.length--;
        /* "c++17" is a name, but "operator++17" is one with an offset. */
        if (rest.length == text->length || rest.length < 2 || !cv_text_ends_with(rest, "+") ||
            (cv_text_ends_with(rest, "++") && !cv_text_find(rest, "operator")))
            return false;
        rest.length--;
    }
    *text = rest;
    return true;
}

bool cv_take_line_number(cv_text *text, uint32_t *line)
{
    cv_text rest = *text;
    while (rest.length && cv_is_digit(rest.start[rest.length - 1]))
        rest.length--;
    if (!cv_text_ends_with(rest, ":"))
        return false;
    cv_text digits = cv_text_after(*text, rest.length);
    uint64_t number;
    if (!cv_scan_count(&digits, &number) || number > UINT32_MAX)
        return false;
    *line = (uint32_t)number;
    text->length = rest.length - 1;
    return true;
}

cv_frame_text cv_frame_from_backquoted(cv_text text)
{
    cv_take_any_offset(&text);
    cv_frame_text frame = {.name = text};
    const char *quote = cv_text_find(text, "`");
    if (!quote || quote == text.start)
        return frame;
    /* Microsoft's C++ names have backquotes too: "Shape::`vftable'". */
    cv_text module = cv_text_between(text.start, quote);
    if (cv_text_find(module, "::") || cv_text_ends_with(module, " "))
        return frame;
    frame.module = module;
    frame.name = cv_text_after(text, module.length + 1);
    if (cv_text_starts_with(frame.name, "0x"))
        frame.name = CV_NO_TEXT;
    return frame;
}

bool cv_is_hex_word(cv_text word)
{
    uint64_t value;
    return cv_scan_hex(&word, &value) && word.length == 0;
}

cv_text cv_path_base(cv_text path)
{
    const char *slash = path.length ? memrchr(path.start, '/', path.length) : NULL;
    return slash ? cv_text_after(path, (size_t)(slash - path.start) + 1) : path;
}
