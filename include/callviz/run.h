/* Starting programs, and collecting their profiles. */
#ifndef CALLVIZ_RUN_H
#define CALLVIZ_RUN_H

#include "callviz/model.h"

typedef enum {
    CV_COLLECTOR_AUTO,
    CV_COLLECTOR_GMON,
    CV_COLLECTOR_TRACE,
    CV_COLLECTOR_PERF,
    CV_COLLECTOR_CALLGRIND,
} cv_collector;

typedef struct {
    char **argv;
    cv_collector collector;
    double duration; /* seconds, or 0 for no limit */
} cv_run_request;

/* `perf script` at work on a perf.data file. */
typedef struct cv_perf_script cv_perf_script;

cv_perf_script *cv_perf_script_start(const char *path, GError **error);
/* The descriptor from which to read its text. */
int cv_perf_script_output(const cv_perf_script *script);
/* Ends and frees it. Fails, with perf's own message, if perf failed. */
bool cv_perf_script_finish(cv_perf_script *script, GError **error);

#endif
