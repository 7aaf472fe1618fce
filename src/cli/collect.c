/* `callviz run`: running a program, and reading what it left. */
#include "cli/load.h"

static cv_profile *create_unsampled_profile(void)
{
    cv_profile *profile = cv_profile_create();
    profile->format = cv_reader_named("perf")->format;
    cv_profile_add_metric(profile, cv_text_of("cpu-clock"), cv_text_of("seconds"))->sampled = true;
    return profile;
}

static cv_profile *load_all(cv_loader *loader, const GPtrArray *paths, GError **error)
{
    return cv_load_sum(loader, (const char *const *)paths->pdata, paths->len, error);
}

static bool add_counts(cv_profile *profile, cv_loader *loader, const GPtrArray *paths,
                       GError **error)
{
    g_autoptr(cv_profile) counted = load_all(loader, paths, error);
    if (!counted)
        return false;
    g_free(cv_profile_add_calls(profile, counted));
    for (unsigned i = 0; i < counted->warnings->len; i++) {
        const cv_warning *warning = &g_array_index(counted->warnings, cv_warning, i);
        if (g_str_equal(warning->code, "shared-libraries"))
            cv_profile_warn(profile, warning->code,
                            "calls into shared libraries are timed but not counted; to count them "
                            "too, link those statically");
        else
            cv_warnings_add(profile->warnings, warning->code, warning->message, false);
    }
    return true;
}

cv_profile *cv_load_from_run(cv_loader *loader, const cv_run_request *request, int *status,
                             GError **error)
{
    g_autoptr(cv_run) run = cv_run_program(request, status, error);
    if (!run)
        return NULL;
    const GPtrArray *inputs = cv_run_inputs(run), *counts = cv_run_counts(run);
    g_autoptr(cv_profile) profile =
        inputs->len ? load_all(loader, inputs, error) : create_unsampled_profile();
    if (!profile || (counts->len && !add_counts(profile, loader, counts, error))) {
        *status = CV_STATUS_OWN_FAILURE;
        return NULL;
    }
    cv_run_annotate(run, profile);
    return g_steal_pointer(&profile);
}
