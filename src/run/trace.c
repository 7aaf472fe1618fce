/* Collecting from programs built with -finstrument-functions. */
#include "collector.h"

/* Given a folder, the tracer names its file so. The file is empty until it is saved. */
#define SAVED_PREFIX "trace."

static bool prepare(cv_run *run, GError **error)
{
    g_autofree char *folder = g_strconcat(cv_folder_path(run->folder), "/", NULL);
    cv_run_set_variable(run, "CALLVIZ_TRACE", folder);
    return run->build.holds_tracer ||
           cv_run_preload(run, "runtime/trace/libcallviz-trace.so", "libcallviz-trace.so", error);
}

static bool awaits(const cv_run *run, pid_t process)
{
    g_autoptr(GPtrArray) unsaved = cv_folder_list_empty(run->folder, SAVED_PREFIX);
    for (guint i = 0; i < unsaved->len; i++)
        if (cv_folder_process_of(unsaved->pdata[i]) == process)
            return true;
    return cv_run_is_same_program(run, process);
}

static bool gather(cv_run *run, GError **error)
{
    static const char *const why_unsaved =
        "nothing can be saved after SIGKILL or a change of user, by a program that is deaf to "
        "signals, or on a full disk; use --with perf";
    g_ptr_array_extend_and_steal(run->inputs, cv_folder_list(run->folder, SAVED_PREFIX));
    g_autoptr(GPtrArray) unsaved = cv_folder_list_empty(run->folder, SAVED_PREFIX);
    if (run->inputs->len) {
        cv_run_warn_unsaved(run, unsaved->len, why_unsaved);
        return true;
    }
    if (unsaved->len)
        return cv_run_fail_empty(run, why_unsaved, error);
    if (!run->build.calls_hooks && !run->build.holds_tracer)
        return cv_run_fail_empty(run, "compile it with -finstrument-functions", error);
    return cv_run_fail_empty(
        run, "check that it calls an instrumented function, and is not set-user-ID", error);
}

/* The waits come in slices of milliseconds, each of which makes a small function look hot. */
static void review(const cv_run *run, cv_profile *profile)
{
    const double least_seconds = 0.02, least_share = 0.1;
    double wall = run->figures.wall_seconds;
    if (run->first_thread.queued_seconds >= MAX(least_seconds, least_share * wall))
        cv_profile_warn(profile, "misattributed",
                        "the program waited %.2f s of its %.2f s for a processor, and that is "
                        "charged to whichever functions were running; trace it on a quieter "
                        "machine, or use --with perf",
                        run->first_thread.queued_seconds, wall);
}

const cv_collector_steps cv_trace_steps = {
    .prepare = prepare,
    .save = cv_run_signal_save,
    .saved_prefix = SAVED_PREFIX,
    .awaits = awaits,
    .gather = gather,
    .review = review,
    .sees_waiting = true,
};
