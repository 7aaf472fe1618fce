#include "log_line.h"

typedef struct {
    const char *text;
    bool is_exit;
} marker;

/* What stands before the function's address, less blanks. The long ones come first. */
static const marker markers[] = {
    {"ENTER:", false},
    {"EXIT:", true},
    {"__cyg_profile_func_enter: func =", false},
    {"__cyg_profile_func_exit: func =", true},
    {"E", false},
    {"X", true},
    {"e", false},
    {"x", true},
};

static bool scan_address(cv_text *text, uint64_t *address)
{
    *address = 0;
    return cv_scan_literal(text, "(nil)") ||
           (cv_text_starts_with(*text, "0x") && cv_scan_hex(text, address));
}

/* In two parts, since nanoseconds since 1970 do not fit in a double. */
static void scan_time(cv_text *text, cv_log_time *time)
{
    const char *start = text->start;
    if (!cv_scan_count(text, &time->whole))
        return;
    time->has_fraction = cv_scan_literal(text, ".") || cv_scan_literal(text, ",");
    double weight = 1;
    for (; time->has_fraction && text->length && cv_is_digit(*text->start);
         *text = cv_text_after(*text, 1)) {
        weight /= 10;
        time->fraction += weight * (*text->start - '0');
    }
    time->length = (size_t)(text->start - start);
}

/* The function's address, and all that may follow it. */
static bool parse_fields(cv_text text, cv_log_line *line)
{
    if (!scan_address(&text, &line->function) || line->function == 0)
        return false;
    cv_scan_literal(&text, ",");
    cv_scan_blanks(&text);
    bool labelled = cv_scan_literal(&text, "from") || cv_scan_literal(&text, "called by =");
    cv_scan_blanks(&text);
    if (!scan_address(&text, &line->caller) && labelled)
        return false;
    cv_scan_blanks(&text);
    scan_time(&text, &line->time);
    return text.length == 0;
}

static const marker *find_marker(cv_text before)
{
    for (const marker *m = markers; m < markers + G_N_ELEMENTS(markers); m++)
        if (cv_text_ends_with(before, m->text))
            return m;
    return NULL;
}

cv_log_line_kind cv_log_line_parse(cv_text text, cv_log_line *line)
{
    /* An event ends its line, but output with no line end of its own may come first. */
    enum { LONGEST_EVENT = 256 };
    text = cv_text_trim(text);
    cv_log_line_kind kind = CV_LOG_OUTPUT;
    cv_text rest = cv_text_after(text, text.length - MIN(text.length, LONGEST_EVENT));
    for (const char *address; (address = cv_text_find(rest, "0x"));) {
        rest = cv_text_after(rest, (size_t)(address - rest.start));
        cv_text before = cv_text_trim(cv_text_between(text.start, address));
        const marker *found = find_marker(before);
        if (found) {
            *line = (cv_log_line){.is_exit = found->is_exit,
                                  .after_output = !found->text[1] && before.length > 1};
            if (parse_fields(rest, line))
                return CV_LOG_EVENT;
            kind = line->after_output ? kind : CV_LOG_BROKEN;
        }
        rest = cv_text_after(rest, 2);
    }
    return kind;
}
