/* What every reader may call. */
#include "readers/reader.h"

enum { SKIPPED_LINES_NAMED = 3 };

cv_id cv_locate_inlined(cv_profile *profile, const cv_frame_text *frame, cv_id inlined_into)
{
    g_autofree char *demangled = cv_demangle(frame->name);
    cv_id function = cv_profile_add_function(
        profile, &(cv_function_text){.name = demangled ? cv_text_of(demangled) : frame->name,
                                     .file = frame->file,
                                     .module = frame->module,
                                     .process = frame->process,
                                     .line = frame->first_line,
                                     .flags = frame->kernel ? CV_FUNCTION_KERNEL : 0,
                                     .distinct = frame->distinct});
    const char *file = frame->line_file.length ? cv_profile_intern(profile, frame->line_file)
                                               : profile->functions[function].file;
    return cv_profile_add_location(profile, function, file, frame->line, inlined_into);
}

void cv_profile_add_column(cv_profile *profile, cv_column *sum, const cv_column *term,
                           double factor)
{
    for (cv_id i = 0; i < term->length; i++)
        cv_profile_add_cost(profile, sum, i, factor * term->values[i]);
}

void cv_reading_skip_line_at(cv_reading *reading, uint64_t line, const char *cause)
{
    if (++reading->skipped_lines > SKIPPED_LINES_NAMED)
        return;
    g_string_append_printf(reading->skipped_places, "%s%s:%" G_GUINT64_FORMAT ": %s",
                           reading->skipped_lines > 1 ? "; " : "", cv_input_name(reading->input),
                           line, cause);
}

void cv_reading_skip_line(cv_reading *reading, const char *cause)
{
    cv_reading_skip_line_at(reading, cv_input_line_number(reading->input), cause);
}

void cv_reading_cut_short(cv_reading *reading, const char *where)
{
    g_autoptr(GError) message = NULL;
    cv_input_fail(reading->input, &message,
                  "the input ends %s, so some of the profile is missing; copy or record it again",
                  where);
    cv_profile_warn(reading->profile, "truncated-input", "%s", message->message);
}
