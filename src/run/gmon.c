/* Collecting from programs built with -pg. src/runtime/gmon/lifecycle.c describes the files. */
#include "callviz/pacing.h"
#include "collector.h"
#include "process.h"

#include <stdlib.h>

#define LINK_PREFIX "program."
#define SAVED_PREFIX "gmon."

/* glibc writes nothing once its table of arcs is full, and gives a small program few.
 * Versions before 2.38 ignore this. */
#define ROOMY_ARC_TABLE "glibc.gmon.minarcs=8192"

#define ONLY_AT_EXIT ", so it saves only on a normal exit, and only for one process; "

/* Why the runtime cannot work in this program, and the cure; NULL if it can. */
static const char *obstacle(const cv_run *run)
{
    if (!run->build.writes_gmon)
        return NULL;
    if (run->build.statically_linked)
        return "it is statically linked" ONLY_AT_EXIT "link it without -static, or use --with perf";
    if (run->build.other_word_size)
        return "its word size is not callviz's" ONLY_AT_EXIT "build it without -m32 or -m64";
    if (run->build.own_gmon)
        return "it has its own _mcleanup or __monstartup" ONLY_AT_EXIT
               "remove them, or use --with perf";
    return NULL;
}

void cv_gmon_set_variables(cv_run *run)
{
    const char *tunables = g_environ_getenv(run->environment, "GLIBC_TUNABLES");
    if (!tunables || !strstr(tunables, "glibc.gmon."))
        cv_run_extend_variable(run, "GLIBC_TUNABLES", ROOMY_ARC_TABLE);
    if (!obstacle(run))
        cv_run_set_variable(run, "CALLVIZ_GMON_FOLDER", cv_folder_path(run->folder));
}

static bool prepare(cv_run *run, GError **error)
{
    cv_gmon_set_variables(run);
    if (obstacle(run)) {
        if (run->request->duration > 0)
            cv_run_note(run, "%s: --duration may give no profile: %s", run->name, obstacle(run));
        cv_run_warn(run, "not-preloaded", "%s: %s", run->name, obstacle(run));
        return true;
    }
    return cv_run_preload(run, "runtime/gmon/libcallviz-gmon.so", "callviz/libcallviz-gmon.so",
                          error);
}

static bool save(cv_run *run, const GArray *descendants)
{
    return !obstacle(run) && cv_run_signal_save(run, descendants);
}

bool cv_gmon_awaits(const cv_run *run, pid_t process)
{
    if (cv_run_is_same_program(run, process))
        return true;
    g_autofree char *suffix = g_strdup_printf(".%d", process);
    g_autofree char *running = cv_process_executable(process);
    g_autoptr(GPtrArray) links = cv_folder_list(run->folder, LINK_PREFIX);
    for (guint i = 0; running && i < links->len; i++) {
        if (!g_str_has_suffix(links->pdata[i], suffix))
            continue;
        g_autofree char *announced = g_file_read_link(links->pdata[i], NULL);
        if (g_strcmp0(announced, running) == 0)
            return true;
    }
    return false;
}

/* Without the runtime, a child's file repeats all that its parent did before the fork. */
static bool gather_plain(cv_run *run, GError **error)
{
    g_autoptr(GPtrArray) files = cv_folder_list(run->folder, CV_PLAIN_GMON ".");
    if (files->len == 0)
        return cv_run_fail_empty(run, obstacle(run), error);
    g_autofree char *own =
        g_strdup_printf("%s/" CV_PLAIN_GMON ".%d", cv_folder_path(run->folder), run->process);
    guint chosen = 0;
    g_ptr_array_find_with_equal_func(files, own, g_str_equal, &chosen);
    g_ptr_array_add(run->inputs, g_strdup(run->path));
    g_ptr_array_add(run->inputs, g_strdup(files->pdata[MIN(chosen, files->len - 1)]));
    if (files->len > 1)
        cv_run_warn(run, "missed-processes",
                    "only one of %u processes is shown, as the others' counts repeat its own; "
                    "use --with perf to see them all",
                    files->len);
    return true;
}

static bool is_stripped(const char *path)
{
    g_autoptr(cv_symbols) symbols = cv_symbols_open(path, NULL, NULL);
    return !symbols || cv_symbols_executable(symbols)->stripped;
}

static void list_executable(cv_run *run, GPtrArray *list, const char *executable, GPtrArray *files,
                            bool skip_stripped)
{
    if (!g_file_test(executable, G_FILE_TEST_IS_REGULAR)) {
        cv_run_warn(run, "missed-processes",
                    "%s was removed during the run, so its profile is left out; keep the file "
                    "until callviz has finished",
                    executable);
    } else if (skip_stripped && is_stripped(executable)) {
        cv_run_warn(run, "stripped",
                    "%s is stripped, so its call counts are left out; link it without -s",
                    executable);
    } else {
        g_ptr_array_add(list, g_strdup(executable));
        for (guint i = 0; i < files->len; i++)
            g_ptr_array_add(list, g_strdup(files->pdata[i]));
    }
}

guint cv_gmon_list_saved(cv_run *run, GPtrArray *list, bool skip_stripped)
{
    g_autoptr(GPtrArray) links = cv_folder_list(run->folder, LINK_PREFIX);
    g_autoptr(GPtrArray) executables = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    guint unsaved = 0;
    for (guint i = 0; i < links->len; i++) {
        const char *id = strrchr(links->pdata[i], '/') + strlen("/" LINK_PREFIX);
        g_autofree char *file =
            g_strconcat(cv_folder_path(run->folder), "/" SAVED_PREFIX, id, NULL);
        g_autofree char *executable = g_file_read_link(links->pdata[i], NULL);
        if (!executable || !g_file_test(file, G_FILE_TEST_EXISTS)) {
            unsaved++;
            continue;
        }
        GPtrArray *own = g_hash_table_lookup(files, executable);
        if (!own) {
            own = g_ptr_array_new_with_free_func(g_free);
            g_hash_table_insert(files, executable, own);
            g_ptr_array_add(executables, g_steal_pointer(&executable));
        }
        g_ptr_array_add(own, g_steal_pointer(&file));
    }
    for (guint i = 0; i < executables->len; i++)
        list_executable(run, list, executables->pdata[i],
                        g_hash_table_lookup(files, executables->pdata[i]), skip_stripped);
    return unsaved;
}

static bool gather(cv_run *run, GError **error)
{
    static const char *const why_unsaved =
        "nothing can be saved after SIGKILL or a change of user, by a program that is deaf to "
        "signals, or when the disk or glibc's table of calls is full; use --with perf";
    if (obstacle(run))
        return gather_plain(run, error);
    guint unsaved = cv_gmon_list_saved(run, run->inputs, false);
    g_autoptr(GPtrArray) plain = cv_folder_list(run->folder, CV_PLAIN_GMON ".");
    if (run->inputs->len == 0) {
        if (unsaved)
            return cv_run_fail_empty(run, why_unsaved, error);
        if (run->build.writes_gmon)
            return cv_run_fail_empty(
                run, "check that it starts by itself, is not set-user-ID, and keeps its file",
                error);
        return cv_run_fail_empty(run, "compile and link it with -pg, and without -static", error);
    }
    cv_run_warn_unsaved(run, unsaved, why_unsaved);
    if (plain->len)
        cv_run_warn(run, "missed-processes",
                    "%u of the processes ran without callviz's library and are left out; link "
                    "them without -static, and let them inherit LD_PRELOAD",
                    plain->len);
    return true;
}

static void review(const cv_run *run, cv_profile *profile)
{
    g_autofree char *why = g_strdup_printf(
        "-pg does not see shared libraries, its own call counting, other programs or the kernel "
        "(%.2f s); to see those, use --with %s",
        run->figures.system_seconds, run->build.sampling_obstacle ? "perf" : "sample");
    cv_run_warn_missed(run, profile, cv_run_unseen_seconds(run, profile), why);
    double used = run->figures.user_seconds + run->figures.system_seconds;
    cv_pacing pacing = {0};
    cv_pacing_add(&pacing, used, used, run->figures.wall_seconds, run->sleeps);
    cv_pacing_warn(&pacing, profile);
}

const cv_collector_steps cv_gmon_steps = {
    .prepare = prepare,
    .save = save,
    .saved_prefix = SAVED_PREFIX,
    .awaits = cv_gmon_awaits,
    .gather = gather,
    .review = review,
};
