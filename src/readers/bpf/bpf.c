/* The stacks that bpftrace and bcc print: indented frames, innermost first, and then a value.
 * bpftrace puts them among a map's keys, as "@map[key, stack, stack]: value". */
#include "readers/bpf/frame.h"
#include "readers/text_cache.h"
#include "readers/weights.h"

enum { PROBED_LINES = 400 };

typedef struct {
    const char *text; /* interned */
    bool is_kernel;
} frame;

/* A value with no frames, which counts only if its map turns out to have stacks. */
typedef struct {
    const char *map, *thread;
    uint64_t value;
} bare_value;

typedef struct {
    cv_reading *reading;
    cv_text_cache locations[2]; /* of user and kernel code */
    GArray *frames, *bare_values;
    unsigned stack_start; /* where in `frames` the current stack begins */
    GString *thread;
    int64_t thread_id;
    const char *map;     /* as "@name"; NULL outside an entry */
    GHashTable *metrics; /* by map */
    GHashTable *printed; /* the maps whose entries have ended */
    const char *last_map;
    const char *bcc_name, *bcc_unit;
    cv_metric *samples; /* unless `weights` show that they are something else */
    cv_weights weights;
    double whole, unnamed;
    bool is_lost; /* the start of this entry is, so the rest is passed over */
} bpf_reader;

static bool is_value(cv_text text, uint64_t *value)
{
    return cv_scan_count(&text, value) && text.length == 0;
}

/* Neither tool says which frames are the kernel's, but all that it calls are. */
static void end_stack(bpf_reader *reader, bool is_kernel)
{
    for (unsigned i = reader->frames->len; i-- > reader->stack_start;) {
        frame *f = &g_array_index(reader->frames, frame, i);
        f->is_kernel = is_kernel = is_kernel || cv_bpf_is_kernel_code(f->text);
    }
    reader->stack_start = reader->frames->len;
}

static cv_id locate(bpf_reader *reader, frame f)
{
    cv_text_cache *cache = &reader->locations[f.is_kernel];
    cv_text key = {(const char *)&f.text, sizeof f.text};
    cv_id location = cv_text_cache_find(cache, key);
    if (location != CV_NONE)
        return location;
    cv_frame_text found = cv_bpf_parse_frame(cv_text_of(f.text));
    found.kernel = f.is_kernel;
    if (f.is_kernel)
        found.module = cv_text_of("[kernel]");
    location = cv_locate(reader->reading->profile, &found);
    cv_text_cache_add(cache, key, location);
    return location;
}

static void forget_entry(bpf_reader *reader)
{
    g_array_set_size(reader->frames, 0);
    g_string_truncate(reader->thread, 0);
    reader->stack_start = 0;
    reader->thread_id = -1;
    reader->map = NULL;
}

static void add_frame(bpf_reader *reader, cv_text text)
{
    cv_profile *profile = reader->reading->profile;
    frame added = {cv_profile_intern(profile, text), false};
    if (added.text)
        g_array_append_val(reader->frames, added);
    if (reader->frames->len > CV_MAX_DEPTH && !profile->error)
        cv_fail(&profile->error,
                "over the limit of %d frames in a stack; check that it is a profile", CV_MAX_DEPTH);
}

/* The kernel's stack is the inner one, whichever was printed first. */
static void add_entry(bpf_reader *reader, cv_metric *metric, uint64_t value)
{
    cv_profile *profile = reader->reading->profile;
    if (reader->frames->len == 0)
        add_frame(reader, cv_text_of("[no stack]"));
    end_stack(reader, false);
    cv_text name = {reader->thread->str, reader->thread->len};
    cv_id thread = name.length || reader->thread_id >= 0
                       ? cv_profile_add_thread(profile, name, reader->thread_id)
                       : CV_NONE;
    cv_id stack = CV_NONE, location = 0;
    for (unsigned kernel = 0; kernel < 2; kernel++)
        for (unsigned i = reader->frames->len; i-- > 0;) {
            frame f = g_array_index(reader->frames, frame, i);
            if (f.is_kernel != kernel)
                continue;
            location = locate(reader, f);
            stack = cv_profile_add_frame(profile, thread, stack, location, CV_UNKNOWN);
        }
    double cost = (double)value / (strcmp(metric->unit, "seconds") == 0 ? 1e6 : 1);
    cv_profile_add_cost(profile, &metric->frame_self, stack, cost);
    if (strcmp(metric->name, "samples") == 0) {
        reader->samples = metric;
        cv_weights_note(&reader->weights, cost);
    }
    if (metric == profile->metrics[0]) {
        reader->whole += cost;
        reader->unnamed += strcmp(cv_function_at(profile, location)->name, "[unknown]") ? 0 : cost;
    }
    forget_entry(reader);
}

/* bpftrace. */

/* Keys other than stacks name a thread, and the last number among them is its id. */
static void add_keys(bpf_reader *reader, cv_text keys)
{
    while (keys.length) {
        const char *comma = memchr(keys.start, ',', keys.length);
        cv_text key = comma ? cv_text_between(keys.start, comma) : keys;
        keys = cv_text_after(keys, key.length + (comma != NULL));
        key = cv_text_trim(key);
        uint64_t id;
        if (is_value(key, &id) && id <= INT64_MAX)
            reader->thread_id = (int64_t)id;
        else if (key.length)
            g_string_append_len(g_string_append(reader->thread, reader->thread->len ? " " : ""),
                                key.start, (gssize)key.length);
    }
}

static cv_metric *metric_of_map(bpf_reader *reader, const char *map)
{
    const char *name = map[1] ? map + 1 : "samples";
    cv_metric *metric =
        cv_profile_add_metric(reader->reading->profile, cv_text_of(name),
                              cv_text_of(strstr(name, "bytes") ? "bytes" : "units"));
    g_hash_table_insert(reader->metrics, (void *)map, metric);
    return metric;
}

static void end_entry(bpf_reader *reader, cv_text keys, cv_text value_text)
{
    cv_profile *profile = reader->reading->profile;
    uint64_t value;
    bool is_count = is_value(cv_text_trim(value_text), &value);
    if (reader->frames->len && g_hash_table_contains(reader->printed, reader->map))
        cv_profile_warn(profile, "several-reports",
                        "%s is printed more than once, and all of it was added up; unless it was "
                        "cleared each time, keep only the last",
                        reader->map);
    reader->last_map = reader->map;
    if (is_count && reader->frames->len) {
        add_keys(reader, keys);
        add_entry(reader, metric_of_map(reader, reader->map), value);
    } else if (is_count) {
        bare_value bare = {reader->map, cv_profile_intern(profile, keys), value};
        g_array_append_val(reader->bare_values, bare);
    } else if (reader->frames->len) {
        cv_reading_skip_line(reader->reading, "a stack's value is not from count() or sum()");
    }
    forget_entry(reader);
}

/* "@name[" */
static bool scan_map(cv_text *line, cv_text *name)
{
    size_t length = 1;
    while (length < line->length &&
           (g_ascii_isalnum(line->start[length]) || line->start[length] == '_'))
        length++;
    if (!cv_text_starts_with(*line, "@") || !cv_text_starts_with(cv_text_after(*line, length), "["))
        return false;
    *name = (cv_text){line->start, length};
    *line = cv_text_after(*line, length + 1);
    return true;
}

/* What stands before, between or after an entry's stacks. */
static void read_keys(bpf_reader *reader, cv_text text)
{
    end_stack(reader, false);
    const char *close = g_strrstr_len(text.start, (gssize)text.length, "]:");
    if (close)
        end_entry(reader, cv_text_between(text.start, close),
                  cv_text_between(close + strlen("]:"), text.start + text.length));
    else
        add_keys(reader, text);
}

static void add_bare_values(bpf_reader *reader)
{
    for (unsigned i = 0; i < reader->bare_values->len && cv_reading_ok(reader->reading); i++) {
        bare_value bare = g_array_index(reader->bare_values, bare_value, i);
        cv_metric *metric = g_hash_table_lookup(reader->metrics, bare.map);
        if (!metric)
            continue;
        add_keys(reader, cv_text_of(bare.thread));
        add_entry(reader, metric, bare.value);
    }
}

/* bcc. */

/* Its first line says what the values are. */
static bool read_banner(bpf_reader *reader, cv_text line)
{
    bool is_time = cv_text_find(line, " time (us)"),
         is_count = cv_text_find(line, " functions for ");
    if (!cv_text_starts_with(line, "Sampling at ") &&
        !(cv_text_starts_with(line, "Tracing ") && (is_time || is_count)))
        return false;
    reader->bcc_name = is_time ? "off-cpu time" : is_count ? "events" : "samples";
    reader->bcc_unit = is_time ? "seconds" : reader->bcc_name;
    return true;
}

/* "-  name (12)" in most tools, "target:  name 12" in those for wake-ups, and "name [12]". */
static bool read_thread(bpf_reader *reader, cv_text text)
{
    bool is_marked = cv_scan_literal(&text, "- ") || cv_scan_literal(&text, "target: ") ||
                     cv_scan_literal(&text, "waker: ");
    const char *blank = memrchr(text.start, ' ', text.length);
    cv_text last = cv_text_between(blank ? blank + 1 : text.start, text.start + text.length);
    bool in_brackets = cv_scan_literal(&last, "[");
    cv_scan_literal(&last, "(");
    uint64_t id;
    bool has_id = blank && cv_scan_count(&last, &id) && id <= INT64_MAX && last.length <= 1;
    if (!is_marked && !(has_id && in_brackets))
        return false;
    cv_text name = cv_bpf_unquote(cv_text_trim(has_id ? cv_text_between(text.start, blank) : text));
    g_string_append_len(g_string_truncate(reader->thread, 0), name.start, (gssize)name.length);
    reader->thread_id = has_id ? (int64_t)id : -1;
    return true;
}

static bool is_unfinished(const bpf_reader *reader)
{
    return reader->map || reader->frames->len || reader->thread->len;
}

static cv_metric *metric_of_banner(bpf_reader *reader)
{
    cv_reading *reading = reader->reading;
    if (!reader->bcc_name) {
        reader->bcc_name = reader->bcc_unit = "samples";
        cv_profile_warn(reading->profile, "ambiguous-input",
                        "%s: bcc's first line, which gives the unit, is missing or garbled, so the "
                        "values are taken as counts; if they are times, put back the line "
                        "\"Tracing off-CPU time (us)\"",
                        cv_input_name(reading->input));
    }
    return cv_profile_add_metric(reading->profile, cv_text_of(reader->bcc_name),
                                 cv_text_of(reader->bcc_unit));
}

static void read_bcc_line(bpf_reader *reader, cv_text text)
{
    uint64_t value;
    if (is_value(text, &value))
        add_entry(reader, metric_of_banner(reader), value);
    else if (cv_text_is(text, "--") || cv_text_is(text, "-"))
        end_stack(reader, true);
    else if (cv_text_starts_with(text, "-- "))
        forget_entry(reader); /* offwaketime's waker, whose stack did not wait */
    else if (!read_thread(reader, text))
        add_frame(reader, text);
}

/* Maps without keys, and the rows of histograms. */
static bool is_remark(cv_text text)
{
    return cv_text_starts_with(text, "@") || cv_text_ends_with(text, "|");
}

static void lose_entry(void *reader)
{
    forget_entry(reader);
    ((bpf_reader *)reader)->is_lost = true;
}

static void read_line(bpf_reader *reader, cv_text line)
{
    cv_text text = cv_text_trim(line), map;
    bool starts_entry = scan_map(&text, &map), is_indented = cv_is_blank(*line.start);
    reader->is_lost &= !starts_entry;
    if (reader->is_lost || cv_text_is(text, "^C"))
        return;
    if (reader->map && !starts_entry) {
        (*text.start == ',' || *text.start == ']' ? read_keys : add_frame)(reader, text);
        return;
    }
    if (is_unfinished(reader) && (starts_entry || !is_indented)) {
        cv_reading_skip_line(reader->reading, "the stack before this line has no value");
        forget_entry(reader);
    }
    if (starts_entry) {
        reader->map = cv_profile_intern(reader->reading->profile, map);
        read_keys(reader, text);
    } else if (*text.start == ']' || (*text.start == ',' && cv_text_find(text, "]: "))) {
        cv_reading_skip_line(reader->reading, "the end of a stack that has no beginning");
        forget_entry(reader);
    } else if (!read_banner(reader, text)) {
        if (is_indented && !reader->last_map)
            read_bcc_line(reader, text);
        else
            reader->reading->doubtful_lines += !is_remark(text);
    }
}

static void read_lines(bpf_reader *reader)
{
    cv_reading *reading = reader->reading;
    g_autoptr(GString) buffer = g_string_new(NULL);
    bool may_be_cut = false;
    cv_reading_on_loss(reading, lose_entry, reader);
    for (cv_text line; cv_reading_next_line(reading, &line);) {
        line = cv_plain_spaces(line, buffer);
        /* Both tools end their last line, so a number there may have lost digits. */
        may_be_cut = cv_input_line_is_unfinished(reading->input);
        reader->is_lost &= line.length > 0;
        if (line.length)
            read_line(reader, line);
        else if (reader->last_map && !reader->map)
            g_hash_table_add(reader->printed, (void *)reader->last_map);
    }
    if (may_be_cut || is_unfinished(reader))
        cv_reading_cut_short(reading, is_unfinished(reader) ? "inside a stack" : "inside a line");
    forget_entry(reader);
    add_bare_values(reader);
}

static bool read_bpf(cv_reading *reading, GError **error)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(frame));
    g_autoptr(GArray) bare_values = g_array_new(false, false, sizeof(bare_value));
    g_autoptr(GString) thread = g_string_new(NULL);
    g_autoptr(GHashTable) metrics = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) printed = g_hash_table_new(NULL, NULL);
    bpf_reader reader = {reading,           .frames = frames, .bare_values = bare_values,
                         .thread = thread,  .thread_id = -1,  .metrics = metrics,
                         .printed = printed};
    read_lines(&reader);
    cv_text_cache_finish(&reader.locations[0]);
    cv_text_cache_finish(&reader.locations[1]);
    if (reading->profile->frame_count == 0)
        return cv_input_fail(reading->input, error,
                             "no stack with a count was found; with bpftrace, aggregate with "
                             "`@[kstack, ustack] = count()`");
    if (reader.samples)
        cv_weights_settle(&reader.weights, reading->profile, reader.samples);
    reading->profile->unwound = true;
    if (reader.unnamed > reader.whole / 10)
        cv_profile_warn(reading->profile, "missing-symbols",
                        "%.0f%% of the cost is in code without a name; do not strip the program, "
                        "and stop the profiler before the program ends",
                        100 * reader.unnamed / reader.whole);
    return true;
}

static cv_probe_result looks_like_bpf(cv_text head)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    bool in_map = false, after_thread = false, has_banner = false;
    cv_text line, map;
    uint64_t value;
    for (unsigned i = 0; i < PROBED_LINES && cv_scan_line(&head, &line); i++) {
        line = cv_plain_spaces(line, buffer);
        cv_text text = cv_text_trim(line);
        if (text.length == 0)
            continue;
        bool is_indented = text.length < line.length;
        if ((in_map && (is_indented || cv_text_find(text, "]: "))) ||
            ((after_thread || has_banner) && is_indented && is_value(text, &value)))
            return CV_PROBE_YES;
        has_banner |= read_banner(&(bpf_reader){0}, text);
        in_map |= scan_map(&text, &map) && !cv_text_find(text, "]:");
        after_thread = cv_text_starts_with(text, "-  ") && cv_text_ends_with(text, ")");
    }
    return has_banner || in_map ? CV_PROBE_MAYBE : CV_PROBE_NO;
}

const cv_reader cv_bpf_reader = {
    .format = {.name = "bpf", .label = "BPF stacks"}, .probe = looks_like_bpf, .read = read_bpf};
