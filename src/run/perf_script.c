#include "callviz/run.h"

cv_perf_script *cv_perf_script_start(const char *path, GError **error)
{
    g_set_error(error, CV_ERROR, CV_ERROR_FAILED, "%s: perf.data is not read yet", path);
    return NULL;
}

int cv_perf_script_output(G_GNUC_UNUSED const cv_perf_script *script)
{
    return -1;
}

bool cv_perf_script_finish(G_GNUC_UNUSED cv_perf_script *script, G_GNUC_UNUSED GError **error)
{
    return true;
}
