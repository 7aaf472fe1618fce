/* A buffer over a source, handed out as lines or bytes. */
#include "callviz/input.h"
#include "input/escapes.h"
#include "input/source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { PEEK_SIZE = 64 << 10, READ_SIZE = 128 << 10 };

struct cv_input {
    char *name;
    cv_source *source;
    int owned_descriptor;
    char *buffer;
    size_t capacity; /* one more byte is allocated, for the NUL after `end` or a line */
    size_t start, end;
    char line_end;
    bool started, drops_escapes, at_end, unfinished_line;
    cv_escape_state escape;
    uint64_t line_number, filled_lines;
    void (*report_zeros)(void *data);
    void *report_data;
    GError *error;
};

static cv_input *create_input(const char *name, cv_source *source)
{
    cv_input *input = g_new0(cv_input, 1);
    input->name = g_strdup(name);
    input->source = source;
    input->owned_descriptor = -1;
    input->capacity = READ_SIZE;
    input->buffer = g_malloc(input->capacity + 1);
    input->buffer[0] = '\0';
    input->line_end = '\n';
    return input;
}

cv_input *cv_input_from_descriptor(const char *name, int descriptor)
{
    return create_input(name, cv_source_from_descriptor(descriptor));
}

cv_input *cv_input_from_memory(const char *name, cv_text bytes)
{
    return create_input(name, cv_source_from_memory(bytes));
}

cv_input *cv_input_open(const char *path, GError **error)
{
    if (strcmp(path, "-") == 0)
        return cv_input_from_descriptor("<stdin>", STDIN_FILENO);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED, "%s: cannot open it: %s", path,
                    g_strerror(errno));
        return NULL;
    }
    cv_input *input = cv_input_from_descriptor(path, descriptor);
    input->owned_descriptor = descriptor;
    return input;
}

void cv_input_destroy(cv_input *input)
{
    if (!input)
        return;
    if (input->owned_descriptor >= 0)
        close(input->owned_descriptor);
    cv_source_destroy(input->source);
    g_clear_error(&input->error);
    g_free(input->buffer);
    g_free(input->name);
    g_free(input);
}

static cv_text unread(const cv_input *input)
{
    return (cv_text){input->buffer + input->start, input->end - input->start};
}

static void add_to_buffer(cv_input *input, size_t count)
{
    input->end += input->drops_escapes
                      ? cv_drop_escapes(&input->escape, input->buffer + input->end, count)
                      : count;
    input->buffer[input->end] = '\0';
}

static bool read_more(cv_input *input)
{
    if (input->at_end)
        return false;
    if (input->start > 0) {
        input->end -= input->start;
        memmove(input->buffer, input->buffer + input->start, input->end);
        input->start = 0;
    }
    if (input->capacity - input->end < READ_SIZE / 4) {
        input->capacity += input->capacity / 2;
        input->buffer = g_realloc(input->buffer, input->capacity + 1);
    }
    size_t room = MIN(input->capacity - input->end, READ_SIZE);
    size_t count = cv_source_read(input->source, input->buffer + input->end, room, &input->error);
    add_to_buffer(input, count);
    input->at_end = count == 0;
    return count > 0;
}

static cv_text fill(cv_input *input, size_t wanted)
{
    while (input->end - input->start < wanted && read_more(input))
        continue;
    return unread(input);
}

static void switch_source(cv_input *input, cv_source *source)
{
    input->source = source;
    input->start = input->end = 0;
    input->buffer[0] = '\0';
    input->at_end = input->error != NULL;
}

/* Acts on the magic numbers that may stand before any format. */
static void start_reading(cv_input *input)
{
    input->started = true;
    cv_text head = fill(input, 3);
    if (cv_text_starts_with(head, "\x1F\x8B\x08")) {
        switch_source(input, cv_source_gunzip(input->source, head));
        head = fill(input, 3);
    }
    bool little_endian = cv_text_starts_with(head, "\xFF\xFE");
    if (little_endian || cv_text_starts_with(head, "\xFE\xFF")) {
        const char *encoding = little_endian ? "UTF-16LE" : "UTF-16BE";
        switch_source(input, cv_source_from_utf16(input->source, head, encoding));
        head = fill(input, 3);
    }
    if (cv_text_starts_with(head, "\xEF\xBB\xBF"))
        input->start += 3;

    head = fill(input, PEEK_SIZE);
    input->drops_escapes = cv_is_from_terminal((cv_text){head.start, MIN(head.length, PEEK_SIZE)});
    input->end = input->start;
    add_to_buffer(input, head.length);

    head = fill(input, PEEK_SIZE);
    const char *first_return = memchr(head.start, '\r', head.length);
    if (first_return && first_return < head.start + head.length - 1 &&
        !memchr(head.start, '\n', head.length))
        input->line_end = '\r';
}

cv_text cv_input_window(cv_input *input, size_t wanted)
{
    if (!input->started)
        start_reading(input);
    return fill(input, wanted);
}

void cv_input_skip(cv_input *input, size_t count)
{
    input->start += MIN(count, input->end - input->start);
}

void cv_input_skip_lines(cv_input *input, size_t length, uint64_t count)
{
    cv_input_skip(input, length);
    input->line_number += count;
    input->filled_lines += count;
}

/* The length of the next line, read in whole unless it passes the limit. */
static size_t find_line_end(cv_input *input)
{
    size_t searched = 0;
    do {
        cv_text text = unread(input);
        const char *found = memchr(text.start + searched, input->line_end, text.length - searched);
        if (found)
            return (size_t)(found - text.start);
        searched = text.length;
    } while (searched <= CV_MAX_LINE + 1 && read_more(input));
    return searched;
}

cv_text cv_input_peek(cv_input *input)
{
    cv_input_window(input, PEEK_SIZE);
    find_line_end(input);
    return unread(input);
}

static void stop_at_limit(cv_input *input, const char *message)
{
    if (!input->error)
        g_set_error_literal(&input->error, CV_ERROR, CV_ERROR_FAILED, message);
    input->at_end = true;
    input->start = input->end;
}

static inline void take_line(cv_input *input, size_t length, cv_text *line)
{
    char *start = input->buffer + input->start;
    input->line_number++;
    input->start += length + !input->unfinished_line;
    while (length && cv_is_blank(start[length - 1]))
        length--;
    start[length] = '\0';
    input->filled_lines += length > 0;
    *line = (cv_text){start, length};
}

/* One that is not all in the buffer, or that holds a NUL. */
G_GNUC_NO_INLINE static bool next_unusual_line(cv_input *input, cv_text *line)
{
    if (!input->started)
        start_reading(input);
    for (;;) {
        size_t length = find_line_end(input);
        if (input->start == input->end || input->error)
            return false;
        const char *start = input->buffer + input->start;
        if (length > CV_MAX_LINE && length - (start[length - 1] == '\r') > CV_MAX_LINE) {
            input->line_number++;
            stop_at_limit(input, "the line is over the limit of 16 MiB; is this a profile?");
            return false;
        }
        input->unfinished_line = input->start + length == input->end;
        take_line(input, length, line);
        if (!input->report_zeros || !memchr(line->start, '\0', line->length))
            return true;
        input->report_zeros(input->report_data);
    }
}

bool cv_input_next_line(cv_input *input, cv_text *line)
{
    const char *start = input->buffer + input->start, *end = strchrnul(start, input->line_end);
    if (G_UNLIKELY(!*end || end - start > CV_MAX_LINE || input->error))
        return next_unusual_line(input, line);
    take_line(input, (size_t)(end - start), line);
    return true;
}

void cv_input_on_zeros(cv_input *input, void (*report)(void *data), void *data)
{
    input->report_zeros = report;
    input->report_data = data;
}

uint64_t cv_input_filled_lines(const cv_input *input)
{
    return input->filled_lines;
}

bool cv_input_read_all(cv_input *input, cv_text *bytes, GError **error)
{
    *bytes = cv_input_window(input, (size_t)CV_MAX_UNPACKED + 1);
    if (bytes->length > CV_MAX_UNPACKED)
        stop_at_limit(input, "it holds over 1 GiB, the limit for a format that is read whole, "
                             "packed or not; record for less time");
    input->start = input->end;
    return cv_input_check(input, error);
}

const char *cv_input_name(const cv_input *input)
{
    return input->name;
}

uint64_t cv_input_line_number(const cv_input *input)
{
    return input->line_number;
}

void cv_input_set_line_number(cv_input *input, uint64_t number)
{
    input->line_number = number;
}

bool cv_input_line_is_unfinished(const cv_input *input)
{
    return input->unfinished_line;
}

bool cv_input_was_cut(const cv_input *input)
{
    return cv_source_was_cut(input->source);
}

bool cv_input_check(const cv_input *input, GError **error)
{
    return !input->error || cv_input_fail(input, error, "%s", input->error->message);
}

bool cv_input_fail(const cv_input *input, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (input->line_number)
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED, "%s:%" G_GUINT64_FORMAT ": %s", input->name,
                    input->line_number, message);
    else
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED, "%s: %s", input->name, message);
    return false;
}

bool cv_input_fail_as_empty(const cv_input *input, GError **error, const char *message)
{
    cv_input_fail(input, error, "%s", message);
    if (error && !cv_input_was_cut(input))
        (*error)->code = CV_ERROR_EMPTY;
    return false;
}

bool cv_input_has_content(cv_input *input, GError **error)
{
    cv_text head = cv_input_peek(input);
    if (!cv_input_check(input, error))
        return false;
    for (size_t i = 0; i < head.length; i++)
        if (!g_ascii_isspace(head.start[i]))
            return true;
    if (cv_input_window(input, head.length + 1).length > head.length)
        return true;
    return cv_input_fail_as_empty(input, error,
                                  "the input is empty; check that the profiler ran without errors");
}
