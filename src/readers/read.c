/* What happens around every reader: reports of lost input, and one validation. */
#include "callviz/saved.h"
#include "readers/reader.h"

static bool has_facts(const cv_profile *profile)
{
    return profile->metric_count && (profile->flat_count || profile->edge_count ||
                                     profile->frame_count || profile->metrics[0]->omitted > 0);
}

static bool validate(const cv_reader *reader, const cv_reading *reading, GError **error)
{
    if (has_facts(reading->profile))
        return true;
    if (reading->skipped_lines)
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "%s; nothing in it reads as the %s format, so check that it is a whole profile",
                    reading->skipped_places->str, reader->format.name);
    else
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "%s: this %s profile is empty: it has no samples and no calls; check that the "
                    "program ran, and that the file is whole",
                    cv_input_name(reading->input), reader->format.name);
    return false;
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

static bool read_input(const cv_reader *reader, cv_reading *reading, GError **error)
{
    cv_profile *profile = reading->profile;
    if (!cv_input_has_content(reading->input, error))
        return false;
    g_autoptr(GString) places = g_string_new(NULL);
    reading->skipped_places = places;
    /* A sticky failure comes first: the reader may only have seen its effect. */
    g_autoptr(GError) failure = NULL;
    bool is_read = reader->read(reading, &failure);
    cv_profile_check_size(profile);
    if (!cv_input_check(reading->input, error))
        return false;
    if (profile->error)
        return cv_input_fail(reading->input, error, "%s", profile->error->message);
    if (!is_read) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (!validate(reader, reading, error))
        return false;
    report_losses(reading);
    cv_modules_warn(reading->modules);
    return true;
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
