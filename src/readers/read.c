/* What happens around every reader: reporting lost input, and refusing what is no profile. */
#include "callviz/saved.h"
#include "readers/reader.h"

enum { HEAD_KEPT = 64 << 10, FEW_LINES = 3 };

static bool has_facts(const cv_profile *profile)
{
    return profile->metric_count && (profile->flat_count || profile->edge_count ||
                                     profile->frame_count || profile->metrics[0]->omitted > 0);
}

static bool validate(const cv_reader *reader, const cv_reading *reading, GError **error)
{
    if (reader->may_be_empty || has_facts(reading->profile))
        return true;
    if (reading->skipped_lines)
        return cv_fail(error,
                       "%s; nothing in it reads as the %s format, so check that it is a whole "
                       "profile",
                       reading->skipped_places->str, reader->format.name);
    bool may_have_held_more = reading->doubtful_lines || reading->profile->warnings->len ||
                              cv_input_was_cut(reading->input);
    g_set_error(error, CV_ERROR, may_have_held_more ? CV_ERROR_FAILED : CV_ERROR_EMPTY,
                "%s: this %s profile is empty: it has no samples and no calls; check that the "
                "program ran, and that the file is whole",
                cv_input_name(reading->input), reader->format.name);
    return false;
}

/* The format that is sure of `head`, if that is not this reader's. */
static const cv_reader *find_rival(const cv_reader *reader, cv_text head)
{
    for (const cv_reader *const *other = cv_readers; *other; other++)
        if ((*other)->probe(head) == CV_PROBE_YES)
            return (*other)->read == reader->read ? NULL : *other;
    return NULL;
}

/* Almost any text has a few lines that pass for some format's. The less the start of the input
 * speaks for this one, the more of the rest must be understood. */
static bool check_understood(const cv_reader *reader, const cv_reading *reading, cv_text head,
                             GError **error)
{
    uint64_t unread = reading->skipped_lines + reading->doubtful_lines;
    uint64_t lines = cv_input_filled_lines(reading->input);
    if (unread == 0 || lines == 0)
        return true;
    bool is_sure = reader->probe(head) == CV_PROBE_YES;
    bool is_much = unread > FEW_LINES && (double)unread > (is_sure ? 0.9 : 0.5) * (double)lines;
    if (!is_much && (is_sure || !find_rival(reader, head)))
        return true;
    return cv_fail(error,
                   "%s; %" G_GUINT64_FORMAT " of its %" G_GUINT64_FORMAT " lines do not read as "
                   "the %s format, so it is damaged or is something else",
                   reading->skipped_lines ? reading->skipped_places->str
                                          : cv_input_name(reading->input),
                   unread, lines, reader->format.name);
}

static void name_rival(const cv_reader *reader, cv_text head, GError *error)
{
    const cv_reader *rival = find_rival(reader, head);
    if (!rival || !error)
        return;
    g_autofree char *cause = error->message;
    error->code = CV_ERROR_FAILED;
    error->message = g_strdup_printf("%s; it looks like the %s format, so leave out -f", cause,
                                     rival->format.name);
}

static void skip_zeros(void *data)
{
    cv_reading *reading = data;
    cv_reading_skip_line(reading, "a block of zeros, as after a crash or a bad copy");
    if (reading->forget_context)
        reading->forget_context(reading->parser);
}

static void report_losses(cv_reading *reading)
{
    if (cv_input_was_cut(reading->input))
        cv_reading_cut_short(reading, "inside its packed or encoded data");
    if (reading->skipped_lines)
        cv_profile_warn(reading->profile, "skipped-lines",
                        "%s; %" G_GUINT64_FORMAT " %s skipped in all, so cost may be missing",
                        reading->skipped_places->str, reading->skipped_lines,
                        reading->skipped_lines == 1 ? "line was" : "lines were");
}

static bool run_reader(const cv_reader *reader, cv_reading *reading, cv_text head, GError **error)
{
    cv_profile *profile = reading->profile;
    g_autoptr(GString) places = g_string_new(NULL);
    reading->skipped_places = places;
    /* A sticky failure comes first: the reader may only have seen its effect. */
    g_autoptr(GError) failure = NULL;
    cv_input_on_zeros(reading->input, skip_zeros, reading);
    bool is_read = reader->read(reading, &failure);
    cv_input_on_zeros(reading->input, NULL, NULL);
    cv_profile_check_size(profile);
    if (!cv_input_check(reading->input, error))
        return false;
    if (profile->error)
        return cv_input_fail(reading->input, error, "%s", profile->error->message);
    if (!is_read) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (!validate(reader, reading, error) || !check_understood(reader, reading, head, error))
        return false;
    report_losses(reading);
    cv_modules_warn(reading->modules);
    return true;
}

static bool read_input(const cv_reader *reader, cv_reading *reading, GError **error)
{
    if (!cv_input_has_content(reading->input, error))
        return false;
    /* Kept for probing later, which only a reading with faults needs. */
    cv_text head = cv_input_peek(reading->input);
    head.length = MIN(head.length, HEAD_KEPT);
    g_autofree char *copy = g_memdup2(head.start, head.length);
    head.start = copy;
    if (run_reader(reader, reading, head, error))
        return true;
    name_rival(reader, head, error ? *error : NULL);
    return false;
}

cv_profile *cv_read_profile(const cv_reader *reader, cv_input *input,
                            const cv_read_options *options, cv_marks **marks, GError **error)
{
    g_autoptr(cv_profile) profile = cv_profile_create();
    g_autoptr(cv_modules) modules =
        cv_modules_create(options->files, profile, options->symbols, cv_input_name(input));
    cv_reading reading = {input, profile, *options, .modules = modules};
    profile->format = reader->format;
    if (!read_input(reader, &reading, error)) {
        cv_marks_destroy(reading.marks);
        return NULL;
    }
    /* A saved profile names the format of its source. */
    const cv_reader *source = cv_reader_named(profile->format.name);
    if (source)
        profile->format = source->format;
    cv_profile_settle_calls(profile);
    *marks = reading.marks;
    return g_steal_pointer(&profile);
}

bool cv_read_more(const cv_reader *reader, cv_input *input, const cv_read_options *options,
                  cv_profile *profile, cv_modules *modules, GError **error)
{
    return read_input(reader, &(cv_reading){input, profile, *options, .modules = modules}, error);
}
