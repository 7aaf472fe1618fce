#include "cli/load.h"
#include "callviz/analysis.h"
#include "callviz/saved.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum { PROFILE, EXECUTABLE, PERF_DATA } file_kind;

typedef struct {
    const char *path;
    const char *executable; /* or NULL */
    file_kind kind;
    bool implied;
    GError *emptiness; /* if it was passed over */
} job;

/* Inputs that are being added up. */
typedef struct {
    cv_profile *profile;
    /* Set while all of them had this reader and executable. */
    const cv_reader *reader;
    cv_symbols *symbols;
    cv_modules *modules;
} running_sum;

void cv_loader_init(cv_loader *loader, const cv_reader *reader, char *const *symbol_paths)
{
    *loader = (cv_loader){
        .reader = reader,
        .files = cv_symbol_files_create(symbol_paths),
        .marks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cv_marks_destroy)};
}

void cv_loader_finish(cv_loader *loader)
{
    cv_symbol_files_destroy(loader->files);
    g_hash_table_unref(loader->marks);
}

/* These two kinds are read by name, so a pipe cannot be one. */
static file_kind kind_of(const char *path)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0)
        return PROFILE;
    char magic[4] = "";
    int descriptor = S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t length = descriptor < 0 ? 0 : pread(descriptor, magic, sizeof magic, 0);
    if (descriptor >= 0)
        close(descriptor);
    if (length == 4 && cv_starts_like_executable((cv_text){magic, sizeof magic}))
        return EXECUTABLE;
    bool may_be_perf = S_ISDIR(status.st_mode) || memcmp(magic, "PERF", 4) == 0;
    return may_be_perf && cv_is_perf_data(path) ? PERF_DATA : PROFILE;
}

static void clear_job(void *work)
{
    g_clear_error(&((job *)work)->emptiness);
}

/* Pairs each profile with its executable. */
static GArray *plan(const char *const *paths, size_t count, GError **error)
{
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(job));
    g_array_set_clear_func(jobs, clear_job);
    const char *executable = NULL, *unused = NULL;
    size_t executable_count = 0;
    for (size_t i = 0; i < count; i++) {
        job next = {paths[i], executable, kind_of(paths[i]), false, NULL};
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
        g_array_append_val(jobs, ((job){"gmon.out", executable, PROFILE, true, NULL}));
    for (unsigned i = 0; executable_count == 1 && i < jobs->len; i++)
        g_array_index(jobs, job, i).executable = executable;
    return g_steal_pointer(&jobs);
}

static cv_symbols *open_executable(cv_loader *loader, const char *path, GError **error)
{
    cv_symbols *symbols = cv_symbol_files_open(loader->files, path, error);
    if (!symbols)
        return NULL;
    loader->has_several |= loader->executable && strcmp(loader->executable, path) != 0;
    loader->executable = cv_symbols_executable(symbols)->path;
    return symbols;
}

static bool add_to_sum(running_sum *sum, cv_input *input, const cv_read_options *options,
                       GError **error)
{
    if (!sum->modules)
        sum->modules = cv_modules_create(options->files, sum->profile, sum->symbols, ".");
    return cv_read_more(sum->reader, input, options, sum->profile, sum->modules, error);
}

static bool check_signs(const cv_loader *loader, const cv_profile *profile, const cv_input *input,
                        GError **error)
{
    const cv_metric *shown = cv_choose_metric(profile, loader->metric, NULL);
    if (!shown || !shown->had_negatives || !profile->format.refuses_negatives)
        return true;
    g_autoptr(GString) others = g_string_new(NULL);
    for (cv_id i = 0; i < profile->metric_count; i++)
        if (!profile->metrics[i]->had_negatives)
            g_string_append_printf(others, "%s%s", others->len ? " or " : ", or choose --metric ",
                                   profile->metrics[i]->name);
    return cv_input_fail(input, error,
                         "a sample is negative in %s, as in the difference of two profiles; give "
                         "both originals to --compare instead%s",
                         shown->name, others->str);
}

/* Returns the sum's own profile if the input went straight into that. */
static cv_profile *read_input(cv_loader *loader, cv_input *input, const char *executable,
                              running_sum *sum, GError **error)
{
    const cv_reader *reader = loader->reader;
    if (!reader && !(reader = cv_reader_detect(input, error)))
        return NULL;
    if (reader->needs_executable && !executable) {
        /* A sole executable serves every input, a baseline too. */
        executable = loader->executable && !loader->has_several ? loader->executable : "a.out";
        if (kind_of(executable) != EXECUTABLE) {
            cv_input_fail(input, error,
                          "it holds only addresses, and there is no a.out here to give them "
                          "names; put the profiled executable before it on the command line");
            return NULL;
        }
    }
    cv_read_options options = {.files = loader->files};
    if (executable && !(options.symbols = open_executable(loader, executable, error)))
        return NULL;
    if (reader->can_add && reader == sum->reader && options.symbols == sum->symbols)
        return add_to_sum(sum, input, &options, error) ? sum->profile : NULL;
    g_autoptr(cv_marks) marks = NULL;
    g_autoptr(cv_profile) profile = cv_read_profile(reader, input, &options, &marks, error);
    if (!profile || !check_signs(loader, profile, input, error))
        return NULL;
    sum->reader = reader;
    sum->symbols = options.symbols;
    if (marks)
        g_hash_table_insert(loader->marks, profile, g_steal_pointer(&marks));
    return g_steal_pointer(&profile);
}

/* perf has names of its own, so a damaged executable need not stop it. */
static cv_profile *read_perf_data(cv_loader *loader, const job *work, GError **error)
{
    g_autoptr(GError) damage = NULL;
    cv_read_options options = {.files = loader->files};
    if (work->executable)
        options.symbols = open_executable(loader, work->executable, &damage);
    cv_profile *profile = cv_read_perf_data(work->path, &options, error);
    if (profile && damage)
        cv_profile_warn(profile, "executable-mismatch", "%s", damage->message);
    return profile;
}

static cv_profile *run_job(cv_loader *loader, const job *work, running_sum *sum, GError **error)
{
    if (work->kind == PERF_DATA)
        return read_perf_data(loader, work, error);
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
    return input ? read_input(loader, input, work->executable, sum, error) : NULL;
}

static bool add_job(cv_loader *loader, const job *work, running_sum *sum, GError **error)
{
    cv_profile *read = run_job(loader, work, sum, error);
    if (!read || read == sum->profile)
        return read != NULL;
    if (!sum->profile) {
        sum->profile = read;
        return true;
    }
    g_autoptr(cv_profile) profile = read;
    sum->reader = NULL;
    g_hash_table_remove(loader->marks, profile);
    g_hash_table_remove(loader->marks, sum->profile);
    if (cv_profile_merge(sum->profile, profile, error))
        return true;
    g_prefix_error(error, "%s: ", work->path);
    return false;
}

/* After a job has failed: whether the others go on without it. */
static bool pass_over(job *work, GError **failure, GError **error)
{
    if (g_error_matches(*failure, CV_ERROR, CV_ERROR_EMPTY))
        work->emptiness = g_steal_pointer(failure);
    else
        g_propagate_error(error, g_steal_pointer(failure));
    return work->emptiness != NULL;
}

static void fail_as_empty(GArray *jobs, GError **error)
{
    job *work = &g_array_index(jobs, job, 0);
    while (!work->emptiness)
        work++;
    g_propagate_error(error, g_steal_pointer(&work->emptiness));
}

/* Callgrind's --separate-threads leaves NAME empty, and writes NAME-01 and so on. */
static bool is_placeholder(const GArray *jobs, const char *path)
{
    g_autofree char *start = g_strconcat(path, "-0", NULL);
    for (unsigned i = 0; i < jobs->len; i++)
        if (g_str_has_prefix(g_array_index(jobs, job, i).path, start))
            return true;
    return false;
}

/* Any other empty input may be a run that failed, so its code is one that stops the gate. */
static void warn_of_empty_inputs(const GArray *jobs, bool is_sum, cv_profile *profile)
{
    for (unsigned i = 0; i < jobs->len; i++) {
        const job *work = &g_array_index(jobs, job, i);
        g_autofree char *message = g_strdup_printf(
            "%s is empty, and was passed over; leave it out, or record it again", work->path);
        if (work->emptiness && is_sum && is_placeholder(jobs, work->path))
            cv_warnings_add(profile->warnings, "empty-input", message, false);
        else if (work->emptiness)
            cv_warnings_add(profile->warnings, "no-samples", message, false);
    }
}

cv_profile *cv_load_sum(cv_loader *loader, const char *const *paths, size_t count, GError **error)
{
    g_autoptr(GArray) jobs = plan(paths, count, error);
    running_sum sum = {0};
    bool is_read = jobs != NULL;
    for (unsigned i = 0; is_read && i < jobs->len; i++) {
        job *work = &g_array_index(jobs, job, i);
        GError *failure = NULL;
        is_read = add_job(loader, work, &sum, &failure) || pass_over(work, &failure, error);
    }
    g_clear_pointer(&sum.modules, cv_modules_destroy);
    if (!is_read)
        g_clear_pointer(&sum.profile, cv_profile_destroy);
    else if (sum.profile)
        warn_of_empty_inputs(jobs, true, sum.profile);
    else
        fail_as_empty(jobs, error);
    return sum.profile;
}

GPtrArray *cv_load_each(cv_loader *loader, const char *const *paths, size_t count, GError **error)
{
    g_autoptr(GArray) jobs = plan(paths, count, error);
    if (!jobs)
        return NULL;
    g_autoptr(GPtrArray) profiles =
        g_ptr_array_new_with_free_func((GDestroyNotify)cv_profile_destroy);
    for (unsigned i = 0; i < jobs->len; i++) {
        job *work = &g_array_index(jobs, job, i);
        GError *failure = NULL;
        cv_profile *profile = run_job(loader, work, &(running_sum){0}, &failure);
        if (profile)
            g_ptr_array_add(profiles, profile);
        else if (!pass_over(work, &failure, error))
            return NULL;
    }
    if (profiles->len < MIN(jobs->len, 2)) {
        fail_as_empty(jobs, error);
        return NULL;
    }
    warn_of_empty_inputs(jobs, false, profiles->pdata[0]);
    return g_steal_pointer(&profiles);
}
