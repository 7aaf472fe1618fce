/* DTrace's aggregations of stacks: indented frames, innermost first, and then a value. */
#include "readers/frames.h"
#include "readers/text_cache.h"

enum { PROBED_LINES = 400 };

typedef struct {
    cv_reading *reading;
    cv_metric *metric;
    cv_text_cache locations;
    GArray *frames;   /* of cv_id, innermost first */
    size_t indent;    /* of the innermost frame */
    GString *heading; /* a line that is a key, such as execname, if frames follow it */
    bool has_stacks;
    bool has_number_keys; /* stacks are aggregated by pid or the like */
    bool holds_number;    /* `heading` is a lone number: a key, or the count of an empty stack */
} dtrace_reader;

static bool is_value(cv_text text, uint64_t *value)
{
    return cv_scan_count(&text, value) && text.length == 0;
}

static bool is_address(cv_text text)
{
    return cv_text_starts_with(text, "0x") && cv_is_hex_word(text);
}

static bool is_native_frame(cv_text text)
{
    return cv_text_find(text, "`") || is_address(text);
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

/* Whatever the kernel calls is in the kernel too, whichever module holds it. */
static void add_stack(dtrace_reader *reader, uint64_t value)
{
    cv_profile *profile = reader->reading->profile;
    if (reader->frames->len == 0) {
        cv_id none = location_of(reader, cv_text_of("[no stack]"));
        g_array_append_val(reader->frames, none);
    }
    cv_text key = {reader->heading->str, reader->heading->len};
    cv_id thread = key.length ? cv_profile_add_thread(profile, key, -1) : CV_NONE;
    cv_id stack = CV_NONE;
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
    cv_profile_add_cost(profile, &reader->metric->frame_samples, stack, (double)value);
    reader->has_stacks = true;
}

static void forget_stack(dtrace_reader *reader)
{
    g_array_set_size(reader->frames, 0);
    g_string_truncate(reader->heading, 0);
}

static void add_frame(dtrace_reader *reader, cv_text text, size_t indent)
{
    cv_id location = location_of(reader, text);
    if (reader->frames->len == 0)
        reader->indent = indent;
    g_array_append_val(reader->frames, location);
    if (reader->frames->len > CV_MAX_DEPTH) /* the builder names the limit */
        add_stack(reader, 0);
}

static void set_heading(dtrace_reader *reader, cv_text text)
{
    g_string_truncate(reader->heading, 0);
    g_string_append_len(reader->heading, text.start, (gssize)text.length);
}

/* A key stands directly above its stack, and is narrower than a count unless it has 64 bits. All
 * stacks have one or none has, so the first decides. `next` is the line below. */
static void settle_number(dtrace_reader *reader, cv_text next)
{
    reader->holds_number = false;
    reader->has_number_keys |= is_native_frame(cv_text_trim(next));
    if (reader->has_number_keys)
        return;
    uint64_t value = g_ascii_strtoull(reader->heading->str, NULL, 10);
    forget_stack(reader);
    add_stack(reader, value);
    forget_stack(reader);
}

/* DTrace indents a stack by 14 columns, and other keys by 2. */
static void read_line(dtrace_reader *reader, cv_text line)
{
    enum { KEY_INDENT = 2, FRAME_INDENT = 14, KEY_WIDTH = 9 };
    cv_text text = cv_text_trim(line);
    size_t indent = line.length - text.length;
    uint64_t value;
    bool is_number = is_value(text, &value);
    bool may_be_key = reader->has_number_keys || !reader->has_stacks;
    if (is_number && may_be_key && reader->frames->len == 0 && reader->heading->len == 0) {
        set_heading(reader, text);
        reader->has_number_keys |= line.length == KEY_WIDTH && indent > 0;
        reader->holds_number = true;
    } else if (is_number) {
        add_stack(reader, value);
        forget_stack(reader);
    } else if (is_native_frame(text) || indent == FRAME_INDENT ||
               (reader->frames->len && indent > 0 && indent >= reader->indent &&
                text.start[0] != '-' && !cv_is_digit(text.start[0]))) {
        add_frame(reader, text, indent);
    } else if (reader->frames->len) {
        cv_reading_skip_line(reader->reading, "a stack that does not end in a count");
        forget_stack(reader);
    } else if (indent == KEY_INDENT && !cv_text_find(text, " :") && !cv_is_digit(text.start[0])) {
        set_heading(reader, text);
    } else if (reader->has_stacks && indent == 0 && !cv_text_starts_with(text, "CPU ") &&
               !cv_text_starts_with(text, "dtrace: ")) {
        cv_reading_skip_line(reader->reading, "neither a frame nor a count");
    }
}

static bool read_dtrace(cv_reading *reading, GError **error)
{
    cv_text samples = cv_text_of("samples");
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(cv_id));
    g_autoptr(GString) heading = g_string_new(NULL);
    dtrace_reader reader = {.reading = reading,
                            .metric = cv_profile_add_metric(reading->profile, samples, samples),
                            .frames = frames,
                            .heading = heading};
    reader.metric->sampled = true;
    reader.metric->period = 1;
    bool is_cut = false;
    for (cv_text line; !is_cut && cv_reading_next_line(reading, &line);) {
        if (reader.holds_number)
            settle_number(&reader, line);
        if (line.length == 0)
            continue;
        /* A count is right-aligned, so a whole one shows by its column. */
        uint64_t value;
        is_cut = cv_input_line_is_unfinished(reading->input) &&
                 (!is_value(cv_text_trim(line), &value) || line.length < 17);
        if (!is_cut)
            read_line(&reader, line);
    }
    if (reader.holds_number)
        settle_number(&reader, cv_text_of(""));
    cv_text_cache_finish(&reader.locations);
    if (is_cut || frames->len)
        cv_reading_cut_short(reading, "inside a stack");
    if (!reader.has_stacks)
        return cv_input_fail(reading->input, error,
                             "no stack with a count was found; aggregate with "
                             "`@[ustack()] = count()`");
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
        if (after_frame && is_value(text, &value))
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
