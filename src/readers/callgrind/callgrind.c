/* The Callgrind format, as Valgrind's manual defines it, and as Cachegrind, Xdebug and
 * pyprof2calltree write it. */
#include "readers/callgrind/callgrind.h"

#include <math.h>

static bool starts_cost_line(char c)
{
    return cv_is_digit(c) || c == '+' || c == '-' || c == '*';
}

/* Takes "key=" or "key:", and returns which of the two signs it was; 0 for neither. */
static char scan_key(cv_text *line, cv_text *key)
{
    size_t length = 0;
    while (length < line->length && line->start[length] >= 'a' && line->start[length] <= 'z')
        length++;
    if (length == 0 || length == line->length)
        return 0;
    char sign = line->start[length];
    if (sign != '=' && sign != ':')
        return 0;
    *key = (cv_text){line->start, length};
    *line = cv_text_after(*line, length + 1);
    return sign;
}

static cv_cg_name name_in(cv_cg_reader *reader, cv_cg_name_kind kind, cv_text value)
{
    cv_cg_name name;
    /* Old versions of Callgrind never define the number of the unknown object. */
    if (!cv_cg_read_name(reader, kind, value, &name) && kind != CV_CG_OBJECT)
        cv_reading_skip_line(reader->reading, "a name's number that was never defined");
    return name;
}

static bool read_place(cv_cg_reader *reader, cv_text key, cv_text value)
{
    if (cv_text_is(key, "fn")) {
        cv_cg_flush(reader);
        reader->place.function = name_in(reader, CV_CG_FUNCTION, value);
        reader->source = reader->place.file;
        reader->has_function = true;
    } else if (cv_text_is(key, "fi") || cv_text_is(key, "fe")) {
        reader->source = name_in(reader, CV_CG_FILE, value);
    } else if (cv_text_is(key, "fl")) {
        /* Until the next "fn=", a function that has begun goes on. */
        reader->source = reader->place.file = name_in(reader, CV_CG_FILE, value);
    } else if (cv_text_is(key, "ob")) {
        reader->place.object = name_in(reader, CV_CG_OBJECT, value);
    } else {
        return false;
    }
    return true;
}

static bool read_association(cv_cg_reader *reader, cv_text key, cv_text value)
{
    cv_cg_call *call = &reader->call;
    if (cv_text_is(key, "calls")) {
        cv_cg_read_call(reader, value);
    } else if (cv_text_is(key, "cfn")) {
        call->target.function = name_in(reader, CV_CG_FUNCTION, value);
        call->has_function = call->is_begun = true;
    } else if (cv_text_is(key, "cfi") || cv_text_is(key, "cfl")) {
        call->target.file = name_in(reader, CV_CG_FILE, value);
        call->has_file = true;
    } else if (cv_text_is(key, "cob")) {
        call->target.object = name_in(reader, CV_CG_OBJECT, value);
        call->has_object = true;
    } else if (cv_text_is(key, "jfi")) { /* jumps cost nothing, but may define names */
        name_in(reader, CV_CG_FILE, value);
    } else if (cv_text_is(key, "jfn")) {
        name_in(reader, CV_CG_FUNCTION, value);
    } else {
        return cv_text_is(key, "jump") || cv_text_is(key, "jcnd");
    }
    return true;
}

/* The length in lines of the entry that `text` goes on with, if that is a repeat; else 0. */
static unsigned measure_repeat(cv_text text)
{
    const uint64_t year_2001 = 1000000000000000; /* in microseconds */
    unsigned lines = 0;
    bool is_repeat = false, has_costs = false;
    for (cv_text line, position; cv_scan_line(&text, &line); lines++) {
        uint64_t cost = 0;
        if (line.length && cv_is_digit(line.start[0])) {
            has_costs = true;
            is_repeat |= cv_scan_word(&line, &position) && cv_scan_blanks(&line) &&
                         cv_scan_count(&line, &cost) && cost >= year_2001;
        } else if (!has_costs && cv_text_starts_with(line, "summary:")) {
            is_repeat = true;
        } else if (line.length && !cv_text_starts_with(line, "cf") &&
                   !cv_text_starts_with(line, "calls=")) {
            break;
        }
    }
    return is_repeat ? lines : 0;
}

/* After exit(), Xdebug 2.5 writes the functions that were running a second time, with the time
 * since 1970 added to their costs. The first {main} has the true summary. */
static void skip_if_repeated(cv_cg_reader *reader)
{
    enum { LONGEST_ENTRY = 1 << 20 };
    cv_reading *reading = reader->reading;
    if (isnan(reader->part.summary))
        return;
    unsigned lines = measure_repeat(cv_input_window(reading->input, LONGEST_ENTRY));
    if (lines)
        cv_profile_warn(reading->profile, "inconsistent-input",
                        "%s: Xdebug wrote some functions again at exit, with a clock reading as "
                        "their cost, and those entries are left out; a newer Xdebug does not",
                        cv_input_name(reading->input));
    for (cv_text line, key; lines-- > 0 && cv_reading_next_line(reading, &line);)
        if (scan_key(&line, &key) == '=' && !cv_text_is(key, "calls"))
            read_association(reader, key, line); /* it may define a name */
    reader->call = (cv_cg_call){0};
}

static bool read_keyed_line(cv_cg_reader *reader, cv_text line, GError **error)
{
    cv_cg_call *call = &reader->call;
    if (call->is_due) {
        cv_reading_skip_line(reader->reading, "the call above has no cost line");
        call->is_due = call->is_begun = call->has_object = call->has_file = false;
    }
    cv_text key;
    char sign = scan_key(&line, &key);
    if (sign == ':')
        return cv_cg_read_header(reader, key, line, error);
    if (sign == '=' && read_association(reader, key, line))
        return true;
    if (sign == '=' && read_place(reader, key, line)) {
        if (G_UNLIKELY(reader->dialect == CV_CG_XDEBUG) && cv_text_is(key, "fn"))
            skip_if_repeated(reader);
        return true;
    }
    /* A title stands before the events, or between the runs that Xdebug appends to one file. */
    if (reader->part.event_count && !cv_text_starts_with(line, "==== NEW PROFILING FILE"))
        cv_reading_skip_line(reader->reading, "not a line of the Callgrind format");
    else
        reader->reading->doubtful_lines += !reader->part.event_count;
    return true;
}

static bool is_whole_total(const cv_cg_reader *reader, cv_text line)
{
    return !cv_input_was_cut(reader->reading->input) &&
           (cv_text_starts_with(line, "totals:") || cv_text_starts_with(line, "summary:"));
}

/* Files written by hand may lack the last line end, so a cut needs a second sign. */
static bool is_broken_off(const cv_cg_reader *reader, cv_text line)
{
    if (cv_input_was_cut(reader->reading->input))
        return true;
    if (!starts_cost_line(line.start[0]) || cv_cg_lacks_costs(reader, line))
        return true;
    if (reader->dialect != CV_CG_OTHER || isnan(reader->part.summary))
        return cv_cg_part_is_short(reader);
    return reader->part.sum + cv_cg_own_cost(reader, line) != reader->part.summary;
}

static void forget_function(void *data)
{
    cv_cg_reader *reader = data;
    cv_cg_flush(reader);
    reader->has_function = false;
    reader->call = (cv_cg_call){0};
}

/* Returns whether it was cut. */
static bool read_unfinished_line(cv_cg_reader *reader, cv_text line)
{
    if (is_broken_off(reader, line))
        return true;
    bool ends_call = reader->call.is_due && reader->call.is_usable;
    uint64_t skipped = reader->reading->skipped_lines;
    cv_cg_read_cost_line(reader, line);
    cv_cg_flush(reader);
    return ends_call && reader->reading->skipped_lines == skipped &&
           cv_reading_ok(reader->reading) && cv_cg_last_call_is_short(reader);
}

static bool read_lines(cv_cg_reader *reader, GError **error)
{
    cv_reading *reading = reader->reading;
    bool is_cut = false;
    for (cv_text line; !is_cut && cv_reading_next_line(reading, &line);) {
        cv_scan_blanks(&line);
        if (line.length == 0 || line.start[0] == '#')
            continue;
        if (cv_input_line_is_unfinished(reading->input) && !is_whole_total(reader, line)) {
            is_cut = read_unfinished_line(reader, line);
        } else if (starts_cost_line(line.start[0]) &&
                   (reader->has_function || reader->part.event_count)) {
            cv_cg_read_cost_line(reader, line);
            cv_cg_read_plain_lines(reader);
        } else if (!read_keyed_line(reader, line, error)) {
            return false;
        }
    }
    cv_cg_flush(reader);
    if (is_cut || reader->call.is_due || reader->call.is_begun)
        cv_reading_cut_short(reading, "inside an entry");
    else if (cv_cg_part_is_short(reader))
        cv_reading_cut_short(reading, "before the cost of the whole run is accounted for");
    if (reading->profile->metric_count == 0)
        return cv_input_fail(reading->input, error,
                             "there is no \"events:\" line to say what the costs are; check that "
                             "this is a whole Callgrind file");
    return true;
}

static void warn_of_signs(const cv_cg_reader *reader)
{
    cv_profile *profile = reader->reading->profile;
    if (reader->has_relative_costs)
        cv_profile_warn(profile, "ambiguous-input",
                        "some costs have a sign or a star, which the format allows only in "
                        "positions; they were read as relative to the line before");
}

/* Tools that count no calls write "calls=0". So does Callgrind, for calls begun before a dump. */
static void settle_counts(const cv_cg_reader *reader)
{
    cv_profile *profile = reader->reading->profile;
    if (reader->has_counts || reader->dialect == CV_CG_VALGRIND)
        return;
    for (cv_id i = 0; i < profile->edge_count; i++)
        profile->edges[i].count = CV_UNKNOWN;
}

static bool read_callgrind(cv_reading *reading, GError **error)
{
    g_autoptr(GPtrArray) definitions = g_ptr_array_new_with_free_func(g_free);
    cv_cg_reader reader = {.reading = reading,
                           .definitions = definitions,
                           .part = {.thread = CV_NONE, .position_count = 1, .summary = NAN},
                           .function = CV_NONE};
    cv_reading_on_loss(reading, forget_function, &reader);
    bool is_read = read_lines(&reader, error);
    cv_cg_join_namesakes(&reader);
    cv_cg_settle_events(&reader);
    settle_counts(&reader);
    warn_of_signs(&reader);
    cv_cg_names_finish(&reader.names);
    return is_read;
}

static cv_probe_result looks_like_callgrind(cv_text head)
{
    bool has_events = false;
    unsigned others = 0;
    for (cv_text line, key; others < 10 && cv_scan_line(&head, &line);) {
        cv_scan_blanks(&line);
        if (cv_text_is(line, "# callgrind format") ||
            cv_text_starts_with(line, "creator: callgrind") ||
            cv_text_starts_with(line, "creator: xdebug"))
            return CV_PROBE_YES;
        if (line.length == 0 || line.start[0] == '#')
            continue;
        char sign = scan_key(&line, &key);
        if (sign == '=' && (cv_text_is(key, "fn") || cv_text_is(key, "fl")))
            return has_events ? CV_PROBE_YES : CV_PROBE_MAYBE;
        has_events |= sign == ':' && cv_text_is(key, "events");
        others += sign == 0;
    }
    return has_events && others == 0 ? CV_PROBE_MAYBE : CV_PROBE_NO;
}

const cv_reader cv_callgrind_reader = {
    .format.name = "callgrind", .probe = looks_like_callgrind, .read = read_callgrind};
