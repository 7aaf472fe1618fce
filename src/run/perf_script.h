/* `perf script` at work on a perf.data file. */
#ifndef CALLVIZ_RUN_PERF_SCRIPT_H
#define CALLVIZ_RUN_PERF_SCRIPT_H

#include "callviz/base.h"

typedef struct cv_perf_script cv_perf_script;

/* `options` ends in NULL. */
cv_perf_script *cv_perf_script_start(const char *path, const char *const *options, GError **error);
/* The descriptor from which to read its text. */
int cv_perf_script_output(const cv_perf_script *script);
/* Ends and frees it. Fails, with perf's own message, if perf failed. `lost` is the share of the
 * samples that perf says were lost. */
bool cv_perf_script_finish(cv_perf_script *script, double *lost, GError **error);

#endif
