/* The steps of a run, in order. */
#include "collector.h"
#include "process.h"

#include <unistd.h>

static bool prepare(cv_run *run, GError **error)
{
    run->folder = cv_folder_create(error);
    if (!run->folder)
        return false;
    run->file = g_strdup(run->path);
    run->argv = g_strdupv(run->request->argv);
    run->environment = g_get_environ();
    /* Whatever collects, a -pg program must not write over the user's gmon.out. */
    g_autofree char *prefix = cv_folder_file(run->folder, CV_PLAIN_GMON);
    cv_run_set_variable(run, "GMON_OUT_PREFIX", prefix);
    cv_run_set_variable(run, "CALLVIZ_SAVE_SIGNAL", G_STRINGIFY(CV_SAVE_SIGNAL));
    return true;
}

static bool start_and_follow(cv_run *run, int *status, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (run->steps->prepare(run, &failure) && cv_run_supervise(run, status, &failure))
        return true;
    /* Any other status says that it was the program that could not start. */
    if (!run->fallback || *status != CV_STATUS_OWN_FAILURE) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    cv_recorder_stop(run);
    if (!run->request->is_repeat)
        cv_run_note(run, "%.*s; using callviz's own sampler", (int)strcspn(failure->message, ";"),
                    failure->message);
    run->steps = run->fallback;
    return run->steps->prepare(run, error) && cv_run_supervise(run, status, error);
}

cv_run *cv_run_program(const cv_run_request *request, int *status, GError **error)
{
    g_autoptr(cv_run) run = g_new(cv_run, 1);
    *run = (cv_run){
        .request = request,
        .name = request->argv[0],
        .library = -1,
        .inputs = g_ptr_array_new_with_free_func(g_free),
        .counts = g_ptr_array_new_with_free_func(g_free),
        .warnings = cv_warnings_create(),
    };
    *status = CV_STATUS_OWN_FAILURE;
    run->path = cv_program_find(run->name, status, error);
    if (!run->path || !cv_run_choose_collector(run, error) || !prepare(run, error) ||
        !start_and_follow(run, status, error) || !run->steps->gather(run, error)) {
        /* As under perf, so that a script can tell a program that ran out of memory. */
        if (run->steps == &cv_sample_steps && !run->build.writes_gmon &&
            run->fatal_signal == SIGKILL)
            *status = run->figures.status;
        /* Sampling was only the second choice, so the user should hear why. */
        if (run->obstacle)
            cv_run_note(run, "%s: %s", run->name, run->obstacle);
        return NULL;
    }
    *status = run->figures.status;
    return g_steal_pointer(&run);
}

void cv_run_destroy(cv_run *run)
{
    if (!run)
        return;
    cv_recorder_stop(run);
    cv_folder_destroy(run->folder);
    if (run->library >= 0)
        close(run->library);
    g_free(run->path);
    g_free(run->file);
    g_strfreev(run->argv);
    g_strfreev(run->environment);
    g_ptr_array_unref(run->inputs);
    g_ptr_array_unref(run->counts);
    g_array_unref(run->warnings);
    g_free(run);
}

bool cv_run_was_stopped(const cv_run *run)
{
    return run->was_stopped || (run->fatal_signal && run->figures.status);
}

const GPtrArray *cv_run_inputs(const cv_run *run)
{
    return run->inputs;
}

const GPtrArray *cv_run_counts(const cv_run *run)
{
    return run->counts;
}

void cv_run_annotate(const cv_run *run, cv_profile *profile)
{
    g_autofree char *title = g_path_get_basename(run->name);
    profile->title = cv_profile_intern(profile, cv_text_of(title));
    profile->run = run->figures;
    cv_warnings_add_all(profile->warnings, run->warnings);
    if (run->steps->review)
        run->steps->review(run, profile);
    if (!run->steps->sees_waiting)
        cv_run_warn_waiting(run, profile);
}
