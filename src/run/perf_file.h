#ifndef CALLVIZ_RUN_PERF_FILE_H
#define CALLVIZ_RUN_PERF_FILE_H

#include "callviz/base.h"

/* Mends a recording in place, so that perf can unwind it. Returns false if it holds only records of
 * start-up and exit, as after a very short run. Damage is left for perf to report. */
bool cv_perf_file_prepare(const char *path);

#endif
