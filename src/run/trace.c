/* Collecting from programs built with -finstrument-functions. */
#include "collector.h"

#define SAVED_PREFIX "trace."

static bool prepare(cv_run *run, GError **error)
{
    g_autofree char *pattern = cv_folder_file(run->folder, SAVED_PREFIX "%p");
    cv_run_set_variable(run, "CALLVIZ_TRACE", pattern);
    return run->build.holds_tracer ||
           cv_run_preload(run, "runtime/trace/libcallviz-trace.so", "libcallviz-trace.so", error);
}

static bool gather(cv_run *run, GError **error)
{
    g_ptr_array_extend_and_steal(run->inputs, cv_folder_list(run->folder, SAVED_PREFIX));
    if (run->inputs->len)
        return true;
    if (!run->build.calls_hooks && !run->build.holds_tracer)
        return cv_run_fail_empty(run, "compile it with -finstrument-functions", error);
    return cv_run_fail_empty(run,
                             "nothing can be saved before the first traced call, after SIGKILL or "
                             "a change of user, or on a full disk; avoid those, or use --with perf",
                             error);
}

const cv_collector_steps cv_trace_steps = {
    .prepare = prepare,
    .save = cv_run_signal_save,
    .saved_prefix = SAVED_PREFIX,
    .awaits = cv_run_is_same_program,
    .gather = gather,
};
