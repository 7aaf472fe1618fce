#include "cli/load.h"

cv_profile *cv_load_from_run(G_GNUC_UNUSED cv_loader *loader,
                             G_GNUC_UNUSED const cv_run_request *request, int *status,
                             GError **error)
{
    *status = 125;
    g_set_error(error, CV_ERROR, CV_ERROR_FAILED, "callviz run is not built yet");
    return NULL;
}
