/* A saved profile's "run" and "runs". */
#include "readers/json/document.h"

#include <math.h>

cv_run_figures cv_json_run_figures(const cv_json_run *run)
{
    if (!(fabs(run->status) <= INT_MAX) || run->peak_rss_bytes == CV_UNKNOWN ||
        isnan(run->wall_seconds + run->user_seconds + run->system_seconds))
        return (cv_run_figures){0};
    return (cv_run_figures){true,
                            (int)run->status,
                            run->wall_seconds,
                            run->user_seconds,
                            run->system_seconds,
                            run->peak_rss_bytes};
}

static cv_profile *read_run(const cv_json_document *whole, const cv_json_facts *facts)
{
    if (!facts->location_line ||
        !cv_json_facts_are_sound(whole, facts, cv_json_length(facts->functions)))
        return NULL;
    g_autoptr(cv_profile) profile = cv_profile_create();
    /* Names of files belong to the profile that holds them. */
    for (uint32_t i = 0; i < cv_json_length(facts->files); i++) {
        const char **file = &g_array_index(facts->files, const char *, i);
        *file = cv_profile_intern(profile, cv_text_of(*file));
    }
    cv_reading reading = {.input = whole->reading->input, .profile = profile};
    cv_json_document document = *whole;
    document.reading = &reading;
    if (!cv_json_read_facts(&document, facts, NULL))
        return NULL;
    cv_profile_set_format(profile, whole->reading->profile->format);
    profile->run = cv_json_run_figures(&facts->run);
    cv_profile_check_size(profile);
    cv_profile_settle_calls(profile);
    return profile->error ? NULL : g_steal_pointer(&profile);
}

bool cv_json_read_runs(const cv_json_document *document, double total)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)cv_profile_destroy);
    double sum = 0;
    for (uint32_t r = 0; r < document->runs->len; r++) {
        cv_profile *run = read_run(document, &g_array_index(document->runs, cv_json_facts, r));
        if (!run)
            return false;
        g_ptr_array_add(runs, run);
        sum += cv_profile_whole(run);
    }
    /* Without stacks, filters share cost out in proportions that differ from run to run. */
    bool adds_up =
        document->filtered != CV_JSON_TRUE || g_strcmp0(document->totals_from, "stacks") == 0;
    if (runs->len < 2 || (adds_up && !cv_json_costs_agree(sum / runs->len, total)))
        return false;
    document->reading->profile->runs = g_steal_pointer(&runs);
    return true;
}
