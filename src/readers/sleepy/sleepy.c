/* Very Sleepy's captures: a zip of text files.
 *
 *   Symbols.txt     KEY "module" "function" "file" LINE
 *   Callstacks.txt  SECONDS KEY...            innermost first
 *                   or, beside a Threads.txt, a line of KEY... and a line of THREAD SECONDS...
 *   Threads.txt     a line with the id, and a line with the name
 *
 * Up to version 0.82 a key is "sym12" and stands for a function; later ones are addresses. */
#include "readers/reader.h"
#include "readers/sleepy/archive.h"

enum { SYMBOLS, CALLSTACKS, THREADS, STATS, MEMBER_COUNT };
static const char *const member_names[] = {"Symbols.txt", "Callstacks.txt", "Threads.txt",
                                           "Stats.txt"};

typedef struct {
    cv_reading *reading;
    cv_metric *metric;
    GHashTable *locations;    /* from a key to its location */
    GHashTable *thread_names; /* from an id to an interned name */
    GString *key, *module, *name, *file;
    GArray *stack;
    uint64_t frames_added;
    const char *fault;
    /* The member being read. */
    const char *member;
    cv_text rest;
    uint64_t line_number;
} sleepy_parser;

static cv_probe_result looks_like_sleepy(cv_text head)
{
    enum { FIRST_NAME = 30 };
    if (head.length < FIRST_NAME || !cv_text_starts_with(head, "PK\3\4"))
        return CV_PROBE_NO;
    cv_text name = cv_text_after(head, FIRST_NAME);
    for (size_t i = 0; i < MEMBER_COUNT; i++)
        if (cv_text_starts_with(name, member_names[i]))
            return CV_PROBE_YES;
    /* A minidump may come first, and no other format is a zip. */
    return CV_PROBE_MAYBE;
}

static void open_member(sleepy_parser *parser, GString *const *contents, size_t member)
{
    const GString *content = contents[member];
    parser->member = member_names[member];
    parser->rest = content ? (cv_text){content->str, content->len} : CV_NO_TEXT;
    parser->line_number = 0;
    cv_scan_literal(&parser->rest, "\xEF\xBB\xBF");
}

static bool next_line(sleepy_parser *parser, cv_text *line)
{
    if (parser->fault || !cv_reading_ok(parser->reading) || !cv_scan_line(&parser->rest, line))
        return false;
    parser->line_number++;
    if (line->length > CV_MAX_LINE)
        parser->fault = "a line is longer than the limit of 16 MiB; save the capture again";
    return !parser->fault;
}

static bool next_filled_line(sleepy_parser *parser, cv_text *line)
{
    while (next_line(parser, line))
        if (cv_scan_blanks(line), line->length)
            return true;
    return false;
}

static void skip_line(sleepy_parser *parser, const char *cause)
{
    char placed[128];
    g_snprintf(placed, sizeof placed, "in %s, %s", parser->member, cause);
    cv_reading_skip_line_at(parser->reading, parser->line_number, placed);
}

static cv_text text_of(const GString *string)
{
    return (cv_text){string->str, string->len};
}

static GString *assign(GString *string, cv_text text)
{
    return g_string_append_len(g_string_truncate(string, 0), text.start, (gssize)text.length);
}

/* With `escapes`, a backslash protects a quote or another backslash. */
static bool scan_quoted(cv_text *text, bool escapes, GString *value)
{
    g_string_truncate(value, 0);
    cv_scan_blanks(text);
    if (!cv_scan_literal(text, "\""))
        return false;
    while (text->length && !cv_text_starts_with(*text, "\"")) {
        if (escapes && (cv_text_starts_with(*text, "\\\\") || cv_text_starts_with(*text, "\\\"")))
            *text = cv_text_after(*text, 1);
        g_string_append_c(value, text->start[0]);
        *text = cv_text_after(*text, 1);
    }
    return cv_scan_literal(text, "\"");
}

/* Some versions leave the function's name without quotes. */
static bool scan_name(cv_text *text, bool escapes, GString *name)
{
    cv_scan_blanks(text);
    if (cv_text_starts_with(*text, "\""))
        return scan_quoted(text, escapes, name);
    const char *end = cv_text_find(*text, " \"");
    if (!end)
        return false;
    assign(name, cv_text_between(text->start, end));
    *text = cv_text_between(end, text->start + text->length);
    return true;
}

static bool add_symbol(sleepy_parser *parser, cv_text line)
{
    cv_text key;
    uint64_t number;
    bool is_address = cv_scan_word(&line, &key) && !cv_text_starts_with(key, "sym");
    if (!scan_quoted(&line, is_address, parser->module) ||
        !scan_name(&line, is_address, parser->name) ||
        !scan_quoted(&line, is_address, parser->file) || !cv_scan_blanks(&line) ||
        !cv_scan_count(&line, &number) || number >= UINT32_MAX)
        return false;

    cv_text name = text_of(parser->name), file = text_of(parser->file);
    cv_frame_text frame = {.module = text_of(parser->module),
                           .file = cv_text_is(file, "[unknown]") ? CV_NO_TEXT : file,
                           .name = name.length ? name : key};
    *(is_address ? &frame.line : &frame.first_line) = (uint32_t)number;
    cv_id id = cv_locate(parser->reading->profile, &frame);
    g_hash_table_insert(parser->locations, g_strndup(key.start, key.length), GUINT_TO_POINTER(id));
    return true;
}

static void read_symbols(sleepy_parser *parser)
{
    for (cv_text line; next_filled_line(parser, &line);)
        if (!add_symbol(parser, line))
            skip_line(parser, "not a symbol");
}

static void read_threads(sleepy_parser *parser)
{
    for (cv_text line, name; next_filled_line(parser, &line);) {
        uint64_t id;
        if (!cv_scan_count(&line, &id) || line.length || id > UINT32_MAX)
            skip_line(parser, "not a thread's id");
        else if (next_line(parser, &name) && !cv_text_is(name, "-"))
            g_hash_table_insert(parser->thread_names, GUINT_TO_POINTER(id),
                                (gpointer)cv_profile_intern(parser->reading->profile, name));
    }
}

static void read_title(sleepy_parser *parser)
{
    cv_profile *profile = parser->reading->profile;
    for (cv_text line; next_filled_line(parser, &line);) {
        if (!cv_scan_literal(&line, "Filename: ") || cv_text_is(line, "?"))
            continue;
        const char *slash = memrchr(line.start, '\\', line.length);
        profile->title = cv_profile_intern(
            profile, slash ? cv_text_between(slash + 1, line.start + line.length) : line);
    }
}

static bool scan_seconds(cv_text *text, double *seconds)
{
    cv_text word;
    return cv_scan_word(text, &word) && cv_scan_local_number(&word, seconds) && word.length == 0;
}

static bool read_stack(sleepy_parser *parser, cv_text keys)
{
    g_array_set_size(parser->stack, 0);
    for (cv_text key; cv_scan_word(&keys, &key);) {
        gpointer found;
        if (!g_hash_table_lookup_extended(parser->locations, assign(parser->key, key)->str, NULL,
                                          &found)) {
            skip_line(parser, "a frame is not in Symbols.txt");
            return false;
        }
        cv_id location = GPOINTER_TO_UINT(found);
        g_array_append_val(parser->stack, location);
    }
    if (parser->stack->len == 0)
        skip_line(parser, "a stack has no frames");
    return parser->stack->len > 0;
}

static void add_stack(sleepy_parser *parser, cv_id thread, double seconds)
{
    cv_profile *profile = parser->reading->profile;
    parser->frames_added += parser->stack->len;
    if (parser->frames_added > CV_MAX_UNPACKED / 2) {
        parser->fault = "the stacks unpack to more than the limit of 1 GiB; record fewer threads";
        return;
    }
    cv_id stack = CV_NONE;
    for (size_t i = parser->stack->len; i-- > 0;)
        stack = cv_profile_add_frame(profile, thread, stack, g_array_index(parser->stack, cv_id, i),
                                     CV_UNKNOWN);
    cv_profile_add_cost(profile, &parser->metric->frame_self, stack, seconds);
}

static void read_plain_stacks(sleepy_parser *parser)
{
    for (cv_text line; next_filled_line(parser, &line);) {
        double seconds;
        if (!scan_seconds(&line, &seconds))
            skip_line(parser, "a stack does not start with its time");
        else if (read_stack(parser, line))
            add_stack(parser, CV_NONE, seconds);
    }
}

static bool add_thread_times(sleepy_parser *parser, cv_text times)
{
    while (cv_scan_blanks(&times), times.length && !parser->fault) {
        uint64_t id;
        double seconds;
        if (!cv_scan_count(&times, &id) || id > UINT32_MAX || !cv_scan_blanks(&times) ||
            !scan_seconds(&times, &seconds))
            return false;
        cv_text name = cv_text_of(g_hash_table_lookup(parser->thread_names, GUINT_TO_POINTER(id)));
        parser->frames_added += name.length;
        add_stack(parser, cv_profile_add_thread(parser->reading->profile, name, (int64_t)id),
                  seconds);
    }
    return true;
}

static void read_threaded_stacks(sleepy_parser *parser)
{
    for (cv_text keys, times; next_filled_line(parser, &keys);) {
        bool known = read_stack(parser, keys);
        if (!next_filled_line(parser, &times) || (known && !add_thread_times(parser, times)))
            skip_line(parser, "a stack is not followed by its threads and times");
    }
}

static const char *read_members(cv_reading *reading, GString *const *contents)
{
    g_autoptr(GHashTable) locations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) thread_names = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) key = g_string_new(NULL), module = g_string_new(NULL),
                       name = g_string_new(NULL), file = g_string_new(NULL);
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(cv_id));
    sleepy_parser parser = {
        .reading = reading,
        .metric =
            cv_profile_add_metric(reading->profile, cv_text_of("wall time"), cv_text_of("seconds")),
        .locations = locations,
        .thread_names = thread_names,
        .key = key,
        .module = module,
        .name = name,
        .file = file,
        .stack = stack,
    };
    open_member(&parser, contents, STATS);
    read_title(&parser);
    open_member(&parser, contents, SYMBOLS);
    read_symbols(&parser);
    open_member(&parser, contents, THREADS);
    read_threads(&parser);
    open_member(&parser, contents, CALLSTACKS);
    if (contents[THREADS])
        read_threaded_stacks(&parser);
    else
        read_plain_stacks(&parser);
    if (!parser.fault && reading->profile->frame_count == 0 && reading->skipped_lines == 0)
        return "the capture holds no stacks; record for longer, with a thread selected";
    return parser.fault;
}

static bool read_sleepy(cv_reading *reading, GError **error)
{
    cv_text bytes;
    if (!cv_input_read_all(reading->input, &bytes, error))
        return false;
    GString *contents[MEMBER_COUNT] = {0};
    const char *fault = cv_archive_unpack(bytes, member_names, contents, MEMBER_COUNT);
    if (!fault && (!contents[SYMBOLS] || !contents[CALLSTACKS]))
        fault = "this zip archive lacks Very Sleepy's Symbols.txt or Callstacks.txt; if it holds "
                "another kind of profile, unpack that first";
    if (!fault)
        fault = read_members(reading, contents);
    for (size_t i = 0; i < MEMBER_COUNT; i++)
        if (contents[i])
            g_string_free(contents[i], true);
    return !fault || cv_input_fail(reading->input, error, "%s", fault);
}

const cv_reader cv_sleepy_reader = {
    .format.name = "sleepy", .probe = looks_like_sleepy, .read = read_sleepy};
