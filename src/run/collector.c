/* What the collectors share. */
#include "collector.h"
#include "process.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Less than this may be no more than the error of sampling. */
static const double least_missed_seconds = 0.05, least_missed_share = 0.1;
static const double least_waited_seconds = 0.2;

void cv_run_warn(cv_run *run, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cv_warnings_add(run->warnings, code, message, false);
}

double cv_run_unseen_seconds(const cv_run *run, const cv_profile *profile)
{
    double unseen = cv_profile_unseen_seconds(profile, &run->figures);
    return isnan(unseen) ? run->figures.system_seconds : unseen;
}

void cv_run_warn_missed(const cv_run *run, cv_profile *profile, double seconds, const char *why)
{
    double used = run->figures.user_seconds + run->figures.system_seconds;
    if (seconds >= least_missed_seconds && seconds >= least_missed_share * used)
        cv_profile_warn(profile, "missed-time",
                        "the profile misses %.0f%% of the CPU time (%.2f s of %.2f s), as %s",
                        100 * seconds / used, seconds, used, why);
}

/* On a busy machine, every program waits for a processor. Only for the first thread does the kernel
 * still say how long, so for the others it is estimated from the load. */
static double queued_seconds(const cv_run *run)
{
    double load = 0;
    getloadavg(&load, 1);
    double others =
        run->figures.user_seconds + run->figures.system_seconds - run->first_thread.running_seconds;
    return run->first_thread.queued_seconds +
           MAX(others, 0) * MAX(load / g_get_num_processors() - 1, 0);
}

void cv_run_warn_waiting(const cv_run *run, cv_profile *profile)
{
    const cv_run_figures *figures = &run->figures;
    double waited = figures->wall_seconds - figures->user_seconds - figures->system_seconds -
                    queued_seconds(run);
    if (waited >= least_waited_seconds && waited > figures->wall_seconds / 2)
        cv_profile_warn(profile, "waiting",
                        "the program spent %.2f s of its %.2f s (%.0f%%) off the processor, as for "
                        "I/O, locks or sleep, and the profile does not show that; to see where, "
                        "build it with -finstrument-functions and use the tracer (--with trace)",
                        waited, figures->wall_seconds, 100 * waited / figures->wall_seconds);
}

void cv_run_warn_unsaved(cv_run *run, guint count, const char *why)
{
    if (count)
        cv_run_warn(run, "missed-processes", "%u of the processes left no profile: %s", count, why);
}

void cv_run_note(const cv_run *run, const char *format, ...)
{
    if (run->request->quiet)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "callviz: %s\n", message);
}

bool cv_run_fail_empty(const cv_run *run, const char *cure, GError **error)
{
    if (run->fatal_signal)
        return cv_fail(error, "%s: ended by signal %d (%s) and left no profile; %s", run->name,
                       run->fatal_signal, g_strsignal(run->fatal_signal), cure);
    return cv_fail(error, "%s: ended with status %d and left no profile; %s", run->name,
                   run->figures.status, cure);
}

void cv_run_set_variable(cv_run *run, const char *name, const char *value)
{
    run->environment = g_environ_setenv(run->environment, name, value, true);
}

void cv_run_extend_variable(cv_run *run, const char *name, const char *item)
{
    const char *list = g_environ_getenv(run->environment, name);
    g_autofree char *longer = list && *list ? g_strjoin(":", list, item, NULL) : g_strdup(item);
    cv_run_set_variable(run, name, longer);
}

bool cv_run_is_same_program(const cv_run *run, pid_t process)
{
    g_autofree char *own = realpath(run->path, NULL);
    g_autofree char *running = cv_process_executable(process);
    return own && g_strcmp0(own, running) == 0;
}
