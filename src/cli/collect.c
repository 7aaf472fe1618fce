/* `callviz run`: running a program, and reading what it left. */
#include "cli/load.h"

cv_profile *cv_load_from_run(cv_loader *loader, const cv_run_request *request, int *status,
                             GError **error)
{
    g_autoptr(cv_run) run = cv_run_program(request, status, error);
    if (!run)
        return NULL;
    const GPtrArray *inputs = cv_run_inputs(run);
    cv_profile *profile =
        cv_load_sum(loader, (const char *const *)inputs->pdata, inputs->len, error);
    if (!profile) {
        *status = CV_STATUS_OWN_FAILURE;
        return NULL;
    }
    cv_run_annotate(run, profile);
    return profile;
}
