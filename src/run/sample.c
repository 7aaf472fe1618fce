/* Collecting with callviz's own stack sampler. callviz/sample_format.h describes the files. */
#include "callviz/sample_format.h"
#include "callviz/task_clock.h"
#include "collector.h"

#include <errno.h>
#include <stdio.h>

#define WHY_UNSAVED                                                                                \
    "nothing can be saved after SIGKILL or a change of user, by a program that is deaf to "        \
    "signals, or on a full disk; use --with perf"

/* The kernel takes milliseconds over its first perf event, and then stays ready for a second. That
 * wait should not be part of the program's wall time. */
static void warm_up_task_clock(void)
{
    int descriptor = cv_task_clock_open(0);
    if (descriptor >= 0)
        close(descriptor);
}

static bool prepare(cv_run *run, GError **error)
{
    cv_run_set_variable(run, CV_SAMPLE_FOLDER_VARIABLE, cv_folder_path(run->folder));
    cv_gmon_set_variables(run);
    warm_up_task_clock();
    return cv_run_preload(run, "runtime/sample/libcallviz-sample.so",
                          "callviz/libcallviz-sample.so", error);
}

static bool is_whole(const char *bytes, size_t length)
{
    static const char end[] = {CV_SAMPLE_END, '\x80', 0}; /* a length is written in two bytes */
    return length > sizeof end && memcmp(bytes + length - sizeof end, end, sizeof end) == 0;
}

/* One that was left running, as no part of the program, has had no reason to save. */
static bool has_ended(const char *path)
{
    return kill(cv_folder_process_of(path), 0) != 0 && errno == ESRCH;
}

/* The reader scales the processes together, so their files become one. */
static bool join_files(cv_run *run, guint *unsaved, GError **error)
{
    g_autoptr(GPtrArray) paths = cv_folder_list(run->folder, CV_SAMPLE_FILE_PREFIX);
    g_ptr_array_extend_and_steal(paths, cv_folder_list_empty(run->folder, CV_SAMPLE_FILE_PREFIX));
    g_autofree char *path = cv_folder_file(run->folder, "samples");
    FILE *joined = fopen(path, "we");
    bool is_written = joined != NULL, has_any = false;
    for (guint i = 0; is_written && i < paths->len; i++) {
        g_autofree char *bytes = NULL;
        size_t length = 0;
        if (g_file_get_contents(paths->pdata[i], &bytes, &length, NULL) && is_whole(bytes, length))
            has_any = is_written = fwrite(bytes, length, 1, joined) == 1;
        else
            *unsaved += has_ended(paths->pdata[i]);
    }
    if (joined)
        is_written &= fclose(joined) == 0;
    if (!is_written)
        return cv_fail(error, "%s: cannot write it (%s); set TMPDIR to a folder with more room",
                       path, g_strerror(errno));
    if (has_any)
        g_ptr_array_add(run->inputs, g_steal_pointer(&path));
    return true;
}

/* The first process's "PROGRAM: REASON", for g_free; NULL if the sampler refused none. */
static char *read_refusal(const cv_run *run, guint *count)
{
    g_autoptr(GPtrArray) paths = cv_folder_list(run->folder, CV_SAMPLE_REFUSAL_PREFIX);
    g_autofree char *line = NULL;
    *count = paths->len;
    if (!paths->len || !g_file_get_contents(paths->pdata[0], &line, NULL, NULL))
        return NULL;
    return g_utf8_make_valid(g_strchomp(line), -1);
}

static bool gather(cv_run *run, GError **error)
{
    guint unsaved = 0, refused;
    if (!join_files(run, &unsaved, error))
        return false;
    g_autofree char *refusal = read_refusal(run, &refused);
    if (run->inputs->len == 0 && refusal)
        return cv_fail(error, "%s, so it was not sampled; use --with perf", refusal);
    if (run->inputs->len == 0)
        return cv_run_fail_empty(
            run, unsaved ? WHY_UNSAVED : "check that it starts by itself, or use --with perf",
            error);
    if (refusal)
        cv_run_warn(run, "missed-processes",
                    "%u of the processes could not be sampled safely (%s); use --with perf",
                    refused, refusal);
    guint uncounted = cv_gmon_list_saved(run, run->counts, true);
    cv_run_warn_unsaved(run, unsaved, WHY_UNSAVED);
    if (uncounted > unsaved)
        cv_run_warn(run, "missed-processes",
                    "%u of the processes left no call counts, as when glibc's table of calls is "
                    "full; for counts, build with -finstrument-functions",
                    uncounted - unsaved);
    return true;
}

static void review(const cv_run *run, cv_profile *profile)
{
    g_autofree char *why = g_strconcat(
        "the sampler does not see processes start and end, nor programs that are static or do not "
        "inherit LD_PRELOAD; to see those, ",
        run->fallback ? "get perf to work" : "use --with perf", NULL);
    cv_run_warn_missed(run, profile, cv_run_unseen_seconds(run, profile), why);
}

const cv_collector_steps cv_sample_steps = {
    .prepare = prepare,
    .save = cv_run_signal_save,
    .saved_prefix = CV_SAMPLE_FILE_PREFIX,
    .awaits = cv_gmon_awaits,
    .gather = gather,
    .review = review,
};
