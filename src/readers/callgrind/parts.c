/* The header lines, which divide a file into parts and say what each should add up to. */
#include "readers/callgrind/callgrind.h"

#include "readers/frames.h"

#include <math.h>

/* A summary is allowed to be a little more than the cost lines. */
#define SUMMARY_SLACK 0.01

bool cv_cg_part_is_short(const cv_cg_reader *reader)
{
    const cv_cg_part *part = &reader->part;
    if (part->is_closed)
        return false;
    if (reader->dialect == CV_CG_VALGRIND)
        return true;
    if (reader->dialect == CV_CG_XDEBUG)
        return !reader->borrows_header && isnan(part->summary);
    return part->sum < part->summary * (1 - SUMMARY_SLACK);
}

/* Whichever line of a header comes first after a body starts the next part. */
static void leave_body(cv_cg_reader *reader)
{
    cv_cg_flush(reader);
    if (!reader->has_function && !reader->part.is_closed)
        return;
    if (cv_cg_part_is_short(reader))
        cv_reading_cut_short(reader->reading, "a part early");
    reader->has_function = reader->part.is_closed = false;
    reader->part.thread = CV_NONE;
    reader->part.sum = 0;
    reader->part.summary = NAN;
    memset(reader->positions, 0, sizeof reader->positions);
}

static bool read_events(cv_cg_reader *reader, cv_text value, GError **error)
{
    cv_cg_part *part = &reader->part;
    part->event_count = 0;
    for (cv_text name; cv_scan_word(&value, &name);) {
        if (part->event_count == CV_MAX_METRICS)
            return cv_input_fail(reader->reading->input, error,
                                 "there are more events than the limit of %d; record fewer",
                                 CV_MAX_METRICS);
        part->metrics[part->event_count++] =
            cv_profile_add_metric(reader->reading->profile, name, cv_text_of("events"));
    }
    return true;
}

static bool read_positions(cv_cg_reader *reader, cv_text value, GError **error)
{
    cv_cg_part *part = &reader->part;
    part->position_count = 0;
    part->line_position = CV_CG_MAX_POSITIONS;
    for (cv_text name; cv_scan_word(&value, &name); part->position_count++) {
        if (part->position_count == CV_CG_MAX_POSITIONS)
            return cv_input_fail(reader->reading->input, error,
                                 "too many positions; the format has only instr, bb and line");
        if (cv_text_is(name, "line"))
            part->line_position = part->position_count;
    }
    return true;
}

static bool read_version(cv_cg_reader *reader, cv_text value, GError **error)
{
    if (cv_text_is(value, "0.9.6"))
        reader->dialect = CV_CG_XDEBUG;
    uint64_t major;
    if (cv_scan_count(&value, &major) && major > 1)
        return cv_input_fail(reader->reading->input, error,
                             "this is version %" G_GUINT64_FORMAT " of the Callgrind format, and "
                             "callviz reads version 1; look for a newer callviz",
                             major);
    return true;
}

static void read_totals(cv_cg_reader *reader, cv_text value)
{
    cv_cg_part *part = &reader->part;
    part->is_closed = true;
    uint64_t stated;
    if (!cv_cg_scan_number(&value, &stated) || fabs(part->sum - (double)stated) <= 1e-9 * part->sum)
        return;
    if (cv_input_line_is_unfinished(reader->reading->input))
        cv_reading_cut_short(reader->reading, "inside its totals");
    else
        cv_profile_warn(reader->reading->profile, "inconsistent-input",
                        "%s: the cost lines add up to %.0f, but the \"totals:\" line says %.0f; "
                        "the file was edited or damaged, so record it again",
                        cv_input_name(reader->reading->input), part->sum, (double)stated);
}

static void read_detail(cv_cg_reader *reader, cv_text key, cv_text value)
{
    cv_profile *profile = reader->reading->profile;
    uint64_t number;
    cv_text word;
    if (cv_text_is(key, "totals")) {
        read_totals(reader, value);
    } else if (cv_text_is(key, "summary") && cv_cg_scan_number(&value, &number)) {
        reader->part.summary = (double)number;
    } else if (cv_text_is(key, "thread") && cv_cg_scan_number(&value, &number)) {
        reader->part.thread =
            cv_profile_add_thread(profile, CV_NO_TEXT, (int64_t)MIN(number, INT64_MAX));
    } else if (cv_text_is(key, "cmd") && !profile->title && cv_scan_word(&value, &word)) {
        profile->title = cv_profile_intern(profile, cv_path_base(word));
    } else if (cv_text_is(key, "creator")) {
        reader->dialect = cv_text_starts_with(value, "callgrind-") ? CV_CG_VALGRIND
                          : cv_text_starts_with(value, "xdebug")   ? CV_CG_XDEBUG
                                                                   : CV_CG_OTHER;
    } else if (cv_text_is(key, "event") && reader->definitions->len < CV_MAX_METRICS) {
        g_autofree char *text = g_utf8_make_valid(value.start, (gssize)value.length);
        if (!g_ptr_array_find_with_equal_func(reader->definitions, text, g_str_equal, NULL))
            g_ptr_array_add(reader->definitions, g_steal_pointer(&text));
    }
}

bool cv_cg_read_header(cv_cg_reader *reader, cv_text key, cv_text value, GError **error)
{
    static const char *const openers[] = {"version", "creator",   "pid",   "part",
                                          "thread",  "positions", "events"};
    for (size_t i = 0; i < G_N_ELEMENTS(openers); i++)
        if (cv_text_is(key, openers[i])) {
            leave_body(reader);
            reader->has_more_header |= !cv_text_is(key, "events");
        }
    reader->has_command |= cv_text_is(key, "cmd") || cv_text_is(key, "desc");
    cv_scan_blanks(&value);
    if (cv_text_is(key, "events"))
        return read_events(reader, value, error);
    if (cv_text_is(key, "positions"))
        return read_positions(reader, value, error);
    if (cv_text_is(key, "version"))
        return read_version(reader, value, error);
    read_detail(reader, key, value);
    return true;
}
