/* Collecting with Valgrind's callgrind, which runs the program inside its own process. */
#include "callviz/input.h"
#include "collector.h"
#include "process.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define PROFILE_PREFIX "callgrind."
#define LOG_PREFIX "log."

static void add_file_option(GStrvBuilder *command, const char *option, const cv_run *run,
                            const char *pattern)
{
    g_autoptr(GString) text = g_string_new(cv_folder_path(run->folder));
    g_string_replace(text, "%", "%%", 0);
    g_string_prepend(text, option);
    g_string_append_printf(text, "/%s", pattern);
    g_strv_builder_add(command, text->str);
}

static char *make_vgdb_option(const cv_run *run)
{
    return g_strdup_printf("--vgdb-prefix=%s/vgdb", cv_folder_path(run->folder));
}

static bool prepare(cv_run *run, GError **error)
{
    g_free(run->file);
    run->file = g_find_program_in_path("valgrind");
    if (!run->file)
        return cv_fail(error,
                       "%s: cannot run it under callgrind, as valgrind is missing; install it "
                       "(Debian and Ubuntu: apt install valgrind)",
                       run->name);
    g_autofree char *vgdb = make_vgdb_option(run);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    /* A dump clears the counts, so that a child does not repeat its parent's. exec loses them. */
    g_strv_builder_add_many(command, "valgrind", "--tool=callgrind", "--quiet",
                            "--trace-children=yes", "--dump-before=fork", "--dump-before=fork@*",
                            "--dump-before=vfork", "--dump-before=posix_spawn*",
                            "--dump-before=execve", "--dump-before=execveat",
                            "--dump-before=fexecve", vgdb, NULL);
    add_file_option(command, "--callgrind-out-file=", run, PROFILE_PREFIX "%p");
    add_file_option(command, "--log-file=", run, LOG_PREFIX "%p");
    g_strv_builder_add(command, "--");
    g_strv_builder_addv(command, (const char **)run->argv);
    g_strfreev(run->argv);
    run->argv = g_strv_builder_end(command);
    return true;
}

/* Dumps are named PID.1, PID.2 and so on, and the count restarts on exec. Moving each aside keeps
 * the next program's from replacing it; Valgrind takes far longer to start than this to come. */
static void tend(cv_run *run)
{
    g_autoptr(GDir) listing = g_dir_open(cv_folder_path(run->folder), 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, PROFILE_PREFIX) || !strchr(name + strlen(PROFILE_PREFIX), '.'))
            continue;
        g_autofree char *path = cv_folder_file(run->folder, name);
        g_autofree char *kept = g_strdup_printf("%s-%" PRId64, path, g_get_monotonic_time());
        *strrchr(kept, '.') = '-';
        rename(path, kept);
    }
}

/* vgdb is reaped, or stopped, along with the program's own processes. */
static bool save(cv_run *run, const GArray *descendants)
{
    g_autofree char *prefix = make_vgdb_option(run);
    bool asked = false;
    for (guint i = 0; i < descendants->len; i++) {
        g_autofree char *process =
            g_strdup_printf("--pid=%d", g_array_index(descendants, pid_t, i));
        cv_tool vgdb;
        if (cv_tool_start(&vgdb, (const char *[]){"vgdb", prefix, process, "dump", NULL}, false, -1,
                          NULL)) {
            cv_tool_close(&vgdb);
            asked = true;
        }
    }
    return asked;
}

static bool awaits(G_GNUC_UNUSED const cv_run *run, pid_t process)
{
    g_autofree char *executable = cv_process_executable(process);
    return executable && strstr(executable, "/callgrind-");
}

/* As when a server has only waited since its last dump. */
static bool counts_nothing(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return file && cv_text_ends_with(
                       (cv_text){g_mapped_file_get_contents(file), g_mapped_file_get_length(file)},
                       "\ntotals: 0\n");
}

/* Every process opens a log as it starts. */
static guint count_unsaved(const cv_run *run, const GPtrArray *files)
{
    g_autoptr(GHashTable) unsaved = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) logs = cv_folder_list(run->folder, LOG_PREFIX);
    g_ptr_array_extend_and_steal(logs, cv_folder_list_empty(run->folder, LOG_PREFIX));
    for (guint i = 0; i < logs->len; i++)
        g_hash_table_add(unsaved, GINT_TO_POINTER(cv_folder_process_of(logs->pdata[i])));
    for (guint i = 0; i < files->len; i++)
        g_hash_table_remove(unsaved, GINT_TO_POINTER(cv_folder_process_of(files->pdata[i])));
    return g_hash_table_size(unsaved);
}

static bool gather(cv_run *run, GError **error)
{
    g_autoptr(GPtrArray) files = cv_folder_list(run->folder, PROFILE_PREFIX);
    for (guint i = 0; i < files->len; i++)
        if (!counts_nothing(files->pdata[i]))
            g_ptr_array_add(run->inputs, g_strdup(files->pdata[i]));
    if (run->inputs->len) {
        cv_run_warn_unsaved(
            run, count_unsaved(run, files),
            "nothing can be saved after SIGKILL or a change of user; use --with perf");
        return true;
    }
    g_autofree char *path =
        g_strdup_printf("%s/" LOG_PREFIX "%d", cv_folder_path(run->folder), run->process);
    int log = open(path, O_RDONLY | O_CLOEXEC);
    g_autofree char *said = cv_tool_summarise(log);
    if (log >= 0)
        close(log);
    g_autofree char *cure =
        g_strdup_printf("check that `valgrind --tool=callgrind` can run it (%s)", said);
    return cv_run_fail_empty(run, cure, error);
}

const cv_collector_steps cv_callgrind_steps = {
    .prepare = prepare,
    .tend = tend,
    .save = save,
    .saved_prefix = PROFILE_PREFIX,
    .awaits = awaits,
    .gather = gather,
};
