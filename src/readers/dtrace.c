/* DTrace's aggregations of stacks: indented frames, innermost first, and then a value. Other keys
 * stand on a line above the stack, between two stacks, or before the value. */
#include "readers/frames.h"
#include "readers/text_cache.h"
#include "readers/weights.h"

enum { PROBED_LINES = 400 };

/* DTrace's columns. */
enum { KEY_INDENT = 2, FRAME_INDENT = 14, KEY_WIDTH = 9, VALUE_WIDTH = 17, STRING_WIDTH = 52 };

typedef struct {
    cv_reading *reading;
    cv_metric *metric;
    cv_weights weights;
    cv_text_cache locations;
    GArray *frames; /* of cv_id, innermost first */
    size_t indent;  /* of the innermost frame */
    GString *keys;  /* the record's other keys so far, two spaces apart */
    GString *held;  /* a line that is no frame, until the next one shows what it is */
    uint64_t held_number;
    size_t value_column;
    bool has_frames, has_usual_indent;
    bool has_number_keys; /* stacks are aggregated by pid or the like */
    bool has_late_keys;   /* before the value */
    bool is_lost;         /* the record at hand has lost lines */
} dtrace_reader;

static bool is_value(cv_text text, uint64_t *value)
{
    return cv_scan_count(&text, value) && text.length == 0;
}

/* Takes a last word that is a number off the line, with the blanks before it. */
static bool take_value(cv_text *line, uint64_t *value)
{
    size_t start = line->length;
    while (start && cv_is_digit(line->start[start - 1]))
        start--;
    if ((start && !cv_is_blank(line->start[start - 1])) ||
        !is_value(cv_text_after(*line, start), value))
        return false;
    while (start && cv_is_blank(line->start[start - 1]))
        start--;
    line->length = start;
    return true;
}

/* Whether the last field is as wide as a key of 32 bits, and so no value. */
static bool ends_in_int(cv_text line)
{
    cv_text before = line;
    uint64_t value;
    return take_value(&before, &value) && cv_is_blank(line.start[0]) &&
           (line.length - before.length == KEY_WIDTH || line.length == STRING_WIDTH + KEY_WIDTH);
}

static bool is_address(cv_text text)
{
    return cv_text_starts_with(text, "0x") && cv_is_hex_word(text);
}

static bool is_native_frame(cv_text text)
{
    uint64_t value;
    return (cv_text_find(text, "`") && !take_value(&text, &value)) || is_address(text);
}

/* The kernels of illumos, macOS, the BSDs and Linux, and their drivers where the name shows it. */
static bool is_kernel_module(cv_text module)
{
    static const char *const kernels[] = {"unix",    "genunix", "kernel", "mach_kernel",
                                          "vmlinux", "netbsd",  "nt"};
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++)
        if (cv_text_is(module, kernels[i]))
            return true;
    return cv_text_starts_with(module, "kernel.") || cv_text_ends_with(module, ".ko");
}

static cv_id location_of(dtrace_reader *reader, cv_text text)
{
    cv_id location = cv_text_cache_find(&reader->locations, text);
    if (location != CV_NONE)
        return location;
    cv_frame_text frame = is_address(text) ? (cv_frame_text){0} : cv_frame_from_backquoted(text);
    frame.kernel = is_kernel_module(frame.module);
    location = cv_locate(reader->reading->profile, &frame);
    cv_text_cache_add(&reader->locations, text, location);
    return location;
}

/* Of several keys, the last number is the thread's id, and the others are its name. */
static cv_id thread_of(dtrace_reader *reader)
{
    if (reader->keys->len == 0)
        return CV_NONE;
    g_auto(GStrv) keys = g_strsplit(reader->keys->str, "  ", -1);
    g_autoptr(GString) name = g_string_new(NULL);
    uint64_t id = CV_UNKNOWN, number;
    for (guint i = g_strv_length(keys); i-- > 0;) {
        cv_text key = cv_text_trim(cv_text_of(keys[i]));
        if (id == CV_UNKNOWN && (i || name->len) && is_value(key, &number) && number <= INT64_MAX)
            id = number;
        else if (key.length)
            g_string_prepend_len(g_string_prepend(name, name->len ? " " : ""), key.start,
                                 (gssize)key.length);
    }
    return cv_profile_add_thread(reader->reading->profile, (cv_text){name->str, name->len},
                                 id == CV_UNKNOWN ? -1 : (int64_t)id);
}

/* Whatever the kernel calls is in the kernel too, whichever module holds it. */
static void add_stack(dtrace_reader *reader, uint64_t value)
{
    cv_profile *profile = reader->reading->profile;
    if (reader->frames->len == 0) {
        cv_id none = location_of(reader, cv_text_of("[no stack]"));
        g_array_append_val(reader->frames, none);
    }
    cv_id thread = thread_of(reader), stack = CV_NONE;
    uint32_t kernel = 0;
    for (guint i = reader->frames->len; i-- > 0;) {
        cv_id id = g_array_index(reader->frames, cv_id, i);
        cv_function *function = cv_function_at(profile, id);
        if (function->module)
            function->flags |= kernel;
        kernel |= function->flags & CV_FUNCTION_KERNEL;
        stack = cv_profile_add_frame(profile, thread, stack, id, CV_UNKNOWN);
    }
    cv_profile_add_cost(profile, &reader->metric->frame_self, stack, (double)value);
    cv_weights_note(&reader->weights, (double)value);
}

static void forget_stack(dtrace_reader *reader)
{
    g_array_set_size(reader->frames, 0);
    g_string_truncate(reader->keys, 0);
    reader->is_lost = false;
}

static void add_frame(dtrace_reader *reader, cv_text text, size_t indent)
{
    cv_id location = location_of(reader, text);
    if (reader->frames->len == 0)
        reader->indent = indent;
    g_array_append_val(reader->frames, location);
    reader->has_frames = true;
    if (reader->frames->len > CV_MAX_DEPTH) /* the builder names the limit */
        add_stack(reader, 0);
}

static void add_keys(dtrace_reader *reader, cv_text text)
{
    text = cv_text_trim(text);
    if (text.length && reader->keys->len)
        g_string_append(reader->keys, "  ");
    g_string_append_len(reader->keys, text.start, (gssize)text.length);
}

/* A key from func() looks like a frame, but for its indent. */
static bool is_frame(const dtrace_reader *reader, cv_text line)
{
    cv_text text = cv_text_trim(line);
    size_t indent = line.length - text.length;
    if (text.length == 0 || (indent == KEY_INDENT && reader->has_usual_indent))
        return false;
    if (is_native_frame(text))
        return true;
    if (cv_is_digit(text.start[0]))
        return false;
    return indent == FRAME_INDENT ||
           (reader->frames->len && indent > 0 && indent >= reader->indent && text.start[0] != '-' &&
            !cv_text_ends_with(text, "- count"));
}

/* The banner, a probe's line "CPU ID function:name", or part of a histogram. */
static bool is_remark(cv_text line)
{
    cv_text word;
    uint64_t number;
    if (cv_text_starts_with(line, "CPU ") || cv_text_starts_with(line, "dtrace: ") ||
        cv_text_find(line, " |") || cv_text_find(line, "---") || cv_text_find(line, " :"))
        return true;
    for (int i = 0; i < 2; i++)
        if (!cv_scan_word(&line, &word) || !is_value(word, &number))
            return false;
    return cv_text_find(line, ":") != NULL;
}

/* A key stands directly above its stack, and is narrower than a count unless it has 64 bits. All
 * stacks have one or none has, so the first decides. */
static bool is_number_key(dtrace_reader *reader, cv_text line, bool is_above_frame)
{
    if (reader->keys->len)
        return false;
    if (reader->weights.count == 0)
        reader->has_number_keys |= is_above_frame || ends_in_int(line);
    return reader->has_number_keys;
}

/* Whether a line that ends in a number ends its record too. `before` is the rest of it. */
static bool ends_record(dtrace_reader *reader, cv_text line, cv_text before, cv_text next)
{
    uint64_t value;
    bool is_above_frame = is_frame(reader, next);
    if (reader->frames->len)
        return !ends_in_int(line) || !(is_above_frame || is_value(cv_text_trim(next), &value));
    if (before.length)
        return reader->has_late_keys && !ends_in_int(line) && !is_above_frame;
    return !reader->has_late_keys && !is_number_key(reader, line, is_above_frame);
}

static void skip_held(dtrace_reader *reader, const char *cause)
{
    cv_reading_skip_line_at(reader->reading, reader->held_number, cause);
}

static void read_held(dtrace_reader *reader, cv_text next)
{
    cv_text line = {reader->held->str, reader->held->len}, before = line;
    uint64_t value;
    bool is_aside = is_remark(line), has_value = !is_aside && take_value(&before, &value);
    bool is_indented = cv_is_blank(line.start[0]);
    /* Keys before a value come in every record or in none. */
    bool may_end = has_value && (!before.length || reader->has_late_keys);
    if (may_end && ends_record(reader, line, before, next)) {
        add_keys(reader, before);
        reader->value_column = line.length;
        if (!reader->is_lost)
            add_stack(reader, value);
        forget_stack(reader);
    } else if (reader->frames->len) {
        bool is_between_stacks = !is_aside && is_indented && next.length &&
                                 (reader->keys->len == 0 || ends_in_int(line));
        if (!is_between_stacks) {
            skip_held(reader, "a stack that does not end in a count");
            forget_stack(reader);
        }
        add_keys(reader, is_aside || !is_indented ? CV_NO_TEXT : line);
    } else if (!is_aside && (is_indented || has_value || is_frame(reader, next))) {
        g_string_truncate(reader->keys, 0);
        add_keys(reader, line);
    } else if (!is_aside && reader->weights.count) {
        skip_held(reader, "neither a frame nor a count");
    } else if (!is_aside) {
        reader->reading->doubtful_lines++;
    }
    g_string_truncate(reader->held, 0);
}

static void read_line(dtrace_reader *reader, cv_text line)
{
    if (reader->held->len)
        read_held(reader, line);
    if (is_frame(reader, line)) {
        cv_text text = cv_text_trim(line);
        add_frame(reader, text, line.length - text.length);
    } else {
        g_string_append_len(reader->held, line.start, (gssize)line.length);
        reader->held_number = cv_input_line_number(reader->reading->input);
    }
}

static void lose_record(void *data)
{
    dtrace_reader *reader = data;
    read_line(reader, cv_text_of(""));
    forget_stack(reader);
    reader->is_lost = true;
}

/* A value is right-aligned, so a whole one shows by its column. */
static bool is_whole_value(const dtrace_reader *reader, cv_text line)
{
    cv_text before = line;
    uint64_t value;
    return take_value(&before, &value) &&
           (before.length ? reader->has_late_keys && line.length == reader->value_column
                          : !reader->has_late_keys && line.length >= VALUE_WIDTH);
}

/* The first stack shows the layout, even if records with empty stacks come before it. */
static void find_layout(dtrace_reader *reader, cv_text head)
{
    bool has_frame = false;
    for (cv_text line; cv_scan_line(&head, &line);) {
        cv_text text = cv_text_trim(line), before = line;
        size_t indent = line.length - text.length;
        uint64_t value;
        if (is_native_frame(text)) {
            has_frame = true;
            reader->has_usual_indent |= indent == FRAME_INDENT;
        } else if (has_frame && !is_remark(line) && take_value(&before, &value) &&
                   !ends_in_int(line)) {
            reader->has_late_keys = before.length > 0;
            return;
        }
    }
}

static bool read_dtrace(cv_reading *reading, GError **error)
{
    cv_text samples = cv_text_of("samples");
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(cv_id));
    g_autoptr(GString) keys = g_string_new(NULL);
    g_autoptr(GString) held = g_string_new(NULL);
    dtrace_reader reader = {.reading = reading,
                            .metric = cv_profile_add_metric(reading->profile, samples, samples),
                            .frames = frames,
                            .keys = keys,
                            .held = held};
    find_layout(&reader, cv_input_peek(reading->input));
    cv_reading_on_loss(reading, lose_record, &reader);
    bool is_cut = false;
    for (cv_text line; !is_cut && cv_reading_next_line(reading, &line);) {
        is_cut = line.length && cv_input_line_is_unfinished(reading->input) &&
                 !is_whole_value(&reader, line);
        if (!is_cut)
            read_line(&reader, line);
    }
    read_line(&reader, cv_text_of(""));
    cv_text_cache_finish(&reader.locations);
    if (is_cut || frames->len)
        cv_reading_cut_short(reading, "inside a stack");
    if (reader.weights.count == 0 || !reader.has_frames)
        return cv_input_fail(reading->input, error,
                             "no stack with a count was found; aggregate with "
                             "`@[ustack()] = count()`");
    cv_weights_settle(&reader.weights, reading->profile, reader.metric);
    return true;
}

static cv_probe_result looks_like_dtrace(cv_text head)
{
    unsigned frames = 0, others = 0;
    bool after_frame = false, has_banner = false;
    for (cv_text line; frames + others < PROBED_LINES && cv_scan_line(&head, &line);) {
        cv_text text = cv_text_trim(line);
        uint64_t value;
        if (text.length == 0)
            continue;
        if (after_frame && take_value(&line, &value) &&
            (!line.length || cv_is_blank(line.start[0])))
            return frames + 10 > others ? CV_PROBE_YES : CV_PROBE_NO;
        has_banner |= cv_text_starts_with(text, "CPU ") && cv_text_ends_with(text, "FUNCTION:NAME");
        after_frame = is_native_frame(text) && !cv_text_find(text, ";");
        frames += after_frame;
        others += !after_frame;
    }
    return has_banner || frames > 2 * others + 2 ? CV_PROBE_MAYBE : CV_PROBE_NO;
}

const cv_reader cv_dtrace_reader = {
    .format.name = "dtrace", .probe = looks_like_dtrace, .read = read_dtrace};
