/* `callviz run`: running a program, and reading what it left. */
#include "cli/load.h"

static cv_profile *create_unsampled_profile(void)
{
    cv_profile *profile = cv_profile_create();
    profile->format = cv_reader_named("perf")->format;
    cv_profile_add_metric(profile, cv_text_of("cpu-clock"), cv_text_of("seconds"))->sampled = true;
    return profile;
}

cv_profile *cv_load_from_run(cv_loader *loader, const cv_run_request *request, int *status,
                             GError **error)
{
    g_autoptr(cv_run) run = cv_run_program(request, status, error);
    if (!run)
        return NULL;
    const GPtrArray *inputs = cv_run_inputs(run);
    cv_profile *profile =
        inputs->len ? cv_load_sum(loader, (const char *const *)inputs->pdata, inputs->len, error)
                    : create_unsampled_profile();
    if (!profile) {
        *status = CV_STATUS_OWN_FAILURE;
        return NULL;
    }
    cv_run_annotate(run, profile);
    return profile;
}
