/* `callviz run`: running a program, and reading what it left. */
#include "cli/load.h"

#include <math.h>
#include <unistd.h>

static cv_profile *create_unsampled_profile(void)
{
    cv_profile *profile = cv_profile_create();
    profile->format = cv_reader_named("perf")->format;
    cv_profile_add_metric(profile, cv_text_of("cpu-clock"), cv_text_of("seconds"))->sampled = true;
    return profile;
}

static cv_profile *load_all(cv_loader *loader, const GPtrArray *paths, GError **error)
{
    return cv_load_sum(loader, (const char *const *)paths->pdata, paths->len, error);
}

static bool add_counts(cv_profile *profile, cv_loader *loader, const GPtrArray *paths,
                       GError **error)
{
    g_autoptr(cv_profile) counted = load_all(loader, paths, error);
    if (!counted)
        return false;
    g_free(cv_profile_add_calls(profile, counted));
    for (unsigned i = 0; i < counted->warnings->len; i++) {
        const cv_warning *warning = &g_array_index(counted->warnings, cv_warning, i);
        if (g_str_equal(warning->code, "shared-libraries"))
            cv_profile_warn(profile, warning->code,
                            "calls into shared libraries are timed but not counted; to count them "
                            "too, link those statically");
        else
            cv_warnings_add(profile->warnings, warning->code, warning->message, false);
    }
    return true;
}

static cv_profile *load_one_run(cv_loader *loader, const cv_run_request *request, int *status,
                                bool *was_stopped, GError **error)
{
    g_autoptr(cv_run) run = cv_run_program(request, status, error);
    if (!run)
        return NULL;
    const GPtrArray *inputs = cv_run_inputs(run), *counts = cv_run_counts(run);
    g_autoptr(cv_profile) profile =
        inputs->len ? load_all(loader, inputs, error) : create_unsampled_profile();
    if (!profile || (counts->len && !add_counts(profile, loader, counts, error))) {
        *status = CV_STATUS_OWN_FAILURE;
        return NULL;
    }
    cv_run_annotate(run, profile);
    *was_stopped = cv_run_was_stopped(run);
    return g_steal_pointer(&profile);
}

/* Each run has the same warnings, with slightly different numbers. */
static void drop_repeated_warnings(const GPtrArray *runs)
{
    g_autoptr(GHashTable) codes = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned r = 0; r < runs->len; r++) {
        GArray *warnings = ((cv_profile *)runs->pdata[r])->warnings;
        for (unsigned i = warnings->len; i-- > 0;)
            if (g_hash_table_contains(codes, g_array_index(warnings, cv_warning, i).code))
                g_array_remove_index(warnings, i);
        for (unsigned i = 0; i < warnings->len; i++)
            g_hash_table_add(codes, g_array_index(warnings, cv_warning, i).code);
    }
}

static void warn_of_uneven_runs(cv_profile *mean)
{
    const double least_gap = 0.1, most_ratio = 3;
    double least = INFINITY, most = 0;
    for (unsigned r = 0; r < mean->runs->len; r++) {
        const cv_run_figures *run = &((const cv_profile *)mean->runs->pdata[r])->run;
        least = fmin(least, run->user_seconds + run->system_seconds);
        most = fmax(most, run->user_seconds + run->system_seconds);
    }
    if (most > most_ratio * least && most - least > least_gap)
        cv_profile_warn(mean, "uneven-runs",
                        "the runs took from %.2f s to %.2f s of CPU time, so their mean describes "
                        "none of them; check that each does the same work, and give input as a "
                        "file, since a pipe serves only the first",
                        least, most);
}

static cv_profile *average(GPtrArray *runs, GError **error)
{
    if (runs->len == 1)
        return g_ptr_array_steal_index(runs, 0);
    drop_repeated_warnings(runs);
    cv_profile *mean = cv_profile_average_runs(runs, error);
    if (mean)
        warn_of_uneven_runs(mean);
    return mean;
}

cv_profile *cv_load_from_run(cv_loader *loader, const cv_run_request *request, int *status,
                             GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)cv_profile_destroy);
    cv_run_request next = *request;
    unsigned wanted = (unsigned)MAX(next.runs, 1);
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    int first_status = 0;
    for (bool was_stopped = false; runs->len < wanted && !was_stopped; next.is_repeat = true) {
        if (next.is_repeat && input_start >= 0)
            lseek(STDIN_FILENO, input_start, SEEK_SET);
        g_autoptr(cv_profile) run = load_one_run(loader, &next, status, &was_stopped, error);
        if (!run)
            return NULL;
        /* One that ended in another way did other work, and would distort the mean. */
        if (next.is_repeat && (was_stopped || *status != first_status))
            break;
        first_status = *status;
        g_ptr_array_add(runs, g_steal_pointer(&run));
    }
    unsigned made = runs->len;
    cv_profile *result = average(runs, error);
    if (!result) {
        *status = CV_STATUS_OWN_FAILURE;
        return NULL;
    }
    if (made < wanted)
        cv_profile_warn(
            result, "uneven-runs",
            "the profile is of %u of the %u runs, as one was stopped or ended "
            "differently (status %d); check that the program can be run again and again",
            made, wanted, *status);
    result->run.status = *status = *status ? *status : first_status;
    return result;
}
