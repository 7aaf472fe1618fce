/* What every reader may call. */
#include "readers/reader.h"

enum { SKIPPED_LINES_NAMED = 3 };

void cv_reading_skip_line(cv_reading *reading, const char *cause)
{
    if (++reading->skipped_lines > SKIPPED_LINES_NAMED)
        return;
    g_string_append_printf(reading->skipped_places, "%s%s:%" G_GUINT64_FORMAT ": %s",
                           reading->skipped_lines > 1 ? "; " : "", cv_input_name(reading->input),
                           cv_input_line_number(reading->input), cause);
}

void cv_reading_cut_short(cv_reading *reading, const char *where)
{
    g_autoptr(GError) message = NULL;
    cv_input_fail(reading->input, &message,
                  "the input ends %s, so some of the profile is missing; copy or record it again",
                  where);
    cv_profile_warn(reading->profile, "truncated-input", "%s", message->message);
}
