/* The table of formats. */
#include "readers/reader.h"

/* Those with a magic number come first, and those with the loosest syntax last. */
const cv_reader *const cv_readers[] = {
    &cv_gmon_reader,      &cv_trace_reader,    &cv_sleepy_reader,
    &cv_saved_reader,     &cv_json_reader,     &cv_pstats_reader,
    &cv_pprof_reader,     &cv_sysprof_reader,  &cv_hprof_reader,
    &cv_callgrind_reader, &cv_axe_reader,      &cv_gprof_reader,
    &cv_xperf_reader,     &cv_perf_reader,     &cv_dtrace_reader,
    &cv_trace_log_reader, &cv_collapse_reader, NULL,
};

const cv_reader *cv_reader_named(const char *name)
{
    if (strcmp(name, "gprof") == 0)
        return &cv_gprof_reader;
    if (strcmp(name, "folded") == 0)
        return &cv_collapse_reader;
    for (const cv_reader *const *reader = cv_readers; *reader; reader++)
        if (strcmp((*reader)->format.name, name) == 0)
            return *reader;
    return NULL;
}
