#include "cli/load.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum { PROFILE, EXECUTABLE, PERF_DATA } file_kind;

typedef struct {
    const char *path;
    const char *executable; /* or NULL */
    file_kind kind;
    bool implied;
} job;

void cv_loader_init(cv_loader *loader)
{
    *loader = (cv_loader){.executables =
                              g_ptr_array_new_with_free_func((GDestroyNotify)cv_symbols_destroy)};
}

void cv_loader_finish(cv_loader *loader)
{
    g_ptr_array_unref(loader->executables);
}

/* These two kinds are read by name, so only a regular file can be one. */
static file_kind kind_of(const char *path)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return PROFILE;
    char magic[8] = "";
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return PROFILE;
    ssize_t length = pread(descriptor, magic, sizeof magic, 0);
    close(descriptor);
    if (length >= 4 && memcmp(magic, "\177ELF", 4) == 0)
        return EXECUTABLE;
    return length == 8 && memcmp(magic, "PERFILE2", 8) == 0 ? PERF_DATA : PROFILE;
}

/* Pairs each profile with its executable. */
static GArray *plan(const char *const *paths, size_t count, GError **error)
{
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(job));
    const char *executable = NULL, *unused = NULL;
    size_t executable_count = 0;
    for (size_t i = 0; i < count; i++) {
        job next = {paths[i], executable, kind_of(paths[i]), false};
        if (next.kind != EXECUTABLE)
            g_array_append_val(jobs, next);
        else if (unused)
            break;
        else
            executable_count++;
        unused = next.kind == EXECUTABLE ? paths[i] : NULL;
        executable = unused ? unused : executable;
        if (i + 1 == count && executable_count == 1)
            unused = NULL;
    }
    if (unused) {
        g_set_error(error, CV_ERROR, CV_ERROR_USAGE,
                    "%s: no profile follows this executable; with several executables, put each "
                    "before its own gmon.out",
                    unused);
        return NULL;
    }
    if (jobs->len == 0)
        g_array_append_val(jobs, ((job){"gmon.out", executable, PROFILE, true}));
    for (unsigned i = 0; executable_count == 1 && i < jobs->len; i++)
        g_array_index(jobs, job, i).executable = executable;
    return g_steal_pointer(&jobs);
}

static cv_symbols *open_executable(cv_loader *loader, const char *path, GError **error)
{
    for (unsigned i = 0; i < loader->executables->len; i++)
        if (strcmp(cv_symbols_executable(loader->executables->pdata[i])->path, path) == 0)
            return loader->executables->pdata[i];
    cv_symbols *symbols = cv_symbols_open(path, error);
    if (symbols)
        g_ptr_array_add(loader->executables, symbols);
    return symbols;
}

static cv_profile *read_input(cv_loader *loader, cv_input *input, const cv_reader *reader,
                              const char *executable, GError **error)
{
    if (!reader && !(reader = cv_reader_detect(input, error)))
        return NULL;
    if (reader->needs_executable && !executable) {
        /* A sole executable serves every input, a baseline too. */
        GPtrArray *opened = loader->executables;
        executable = opened->len == 1 ? cv_symbols_executable(opened->pdata[0])->path : "a.out";
        if (kind_of(executable) != EXECUTABLE) {
            cv_input_fail(input, error,
                          "it holds only addresses, and there is no a.out here to give them "
                          "names; put the profiled executable before it on the command line");
            return NULL;
        }
    }
    cv_read_options options = {.lines = loader->lines};
    if (executable && !(options.symbols = open_executable(loader, executable, error)))
        return NULL;
    return cv_read_profile(reader, input, &options, error);
}

static cv_profile *read_perf_data(cv_loader *loader, const char *path, GError **error)
{
    cv_perf_script *script = cv_perf_script_start(path, error);
    if (!script)
        return NULL;
    g_autoptr(cv_input) input = cv_input_from_descriptor(path, cv_perf_script_output(script));
    g_autoptr(GError) reading_failure = NULL;
    g_autoptr(cv_profile) profile =
        read_input(loader, input, cv_reader_named("perf"), NULL, &reading_failure);
    /* If we stopped before its end, perf failed because of us. */
    bool is_drained = cv_input_window(input, 1).length == 0;
    if (!cv_perf_script_finish(script, is_drained ? error : NULL) && is_drained)
        return NULL;
    if (!profile)
        g_propagate_error(error, g_steal_pointer(&reading_failure));
    return g_steal_pointer(&profile);
}

static cv_profile *run_job(cv_loader *loader, const job *work, GError **error)
{
    if (work->kind == PERF_DATA)
        return read_perf_data(loader, work->path, error);
    g_autofree char *base_name = g_path_get_basename(work->path);
    if ((work->implied || g_str_has_prefix(base_name, "gmon.out")) &&
        !g_file_test(work->path, G_FILE_TEST_EXISTS)) {
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "%s: no such file; a program writes it only if compiled and linked with -pg, "
                    "in the folder where it ends, and only on a normal exit (not _exit, abort or a "
                    "signal). Run it here first, or use callviz run",
                    work->path);
        return NULL;
    }
    g_autoptr(cv_input) input = cv_input_open(work->path, error);
    return input ? read_input(loader, input, loader->reader, work->executable, error) : NULL;
}

cv_profile *cv_load_sum(cv_loader *loader, const char *const *paths, size_t count, GError **error)
{
    g_autoptr(GArray) jobs = plan(paths, count, error);
    g_autoptr(cv_profile) sum = NULL;
    for (unsigned i = 0; jobs && i < jobs->len; i++) {
        const job *work = &g_array_index(jobs, job, i);
        g_autoptr(cv_profile) profile = run_job(loader, work, error);
        if (!profile)
            return NULL;
        if (!sum) {
            sum = g_steal_pointer(&profile);
        } else if (!cv_profile_merge(sum, profile, error)) {
            g_prefix_error(error, "%s: ", work->path);
            return NULL;
        }
    }
    return g_steal_pointer(&sum);
}

GPtrArray *cv_load_each(cv_loader *loader, const char *const *paths, size_t count, GError **error)
{
    g_autoptr(GArray) jobs = plan(paths, count, error);
    if (!jobs)
        return NULL;
    g_autoptr(GPtrArray) profiles =
        g_ptr_array_new_with_free_func((GDestroyNotify)cv_profile_destroy);
    for (unsigned i = 0; i < jobs->len; i++) {
        cv_profile *profile = run_job(loader, &g_array_index(jobs, job, i), error);
        if (!profile)
            return NULL;
        g_ptr_array_add(profiles, profile);
    }
    return g_steal_pointer(&profiles);
}
