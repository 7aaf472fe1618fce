#include "folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const int guarded[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE, SIGALRM,
                              SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ, SIGABRT};

struct cv_folder {
    char *path;
    pid_t owner;
    struct sigaction earlier[G_N_ELEMENTS(guarded)];
};

static const cv_folder *volatile current;

static void remove_files(const char *path)
{
    alignas(struct dirent64) char entries[4096];
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            unlinkat(folder, entry->d_name, 0);
            at += entry->d_reclen;
        }
    }
    close(folder);
}

/* Safe in a signal handler. A process that is still running may add a file, hence the retries. */
static void remove_folder(const char *path)
{
    for (int attempt = 0; attempt < 10; attempt++) {
        remove_files(path);
        if (rmdir(path) == 0 || errno != ENOTEMPTY)
            return;
    }
}

static void restore_actions(const cv_folder *folder)
{
    for (size_t i = 0; i < G_N_ELEMENTS(guarded); i++)
        sigaction(guarded[i], &folder->earlier[i], NULL);
}

static void remove_current(void)
{
    if (current && current->owner == getpid())
        remove_folder(current->path);
}

static void remove_and_die(int number)
{
    remove_current();
    restore_actions(current);
    raise(number);
}

static void guard(cv_folder *folder)
{
    struct sigaction action = {.sa_handler = remove_and_die};
    sigfillset(&action.sa_mask);
    current = folder;
    at_quick_exit(remove_current); /* for cv_out_of_memory */
    for (size_t i = 0; i < G_N_ELEMENTS(guarded); i++) {
        sigaction(guarded[i], NULL, &folder->earlier[i]);
        if (folder->earlier[i].sa_handler != SIG_IGN)
            sigaction(guarded[i], &action, NULL);
    }
}

cv_folder *cv_folder_create(GError **error)
{
    g_autofree char *parent = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    g_autofree char *path = g_build_filename(parent, "callviz-XXXXXX", NULL);
    if (!g_mkdtemp(path)) {
        g_set_error(error, CV_ERROR, CV_ERROR_FAILED,
                    "%s: cannot make a temporary folder (%s); set TMPDIR to a writable folder",
                    parent, g_strerror(errno));
        return NULL;
    }
    cv_folder *folder = g_new0(cv_folder, 1);
    folder->path = g_steal_pointer(&path);
    folder->owner = getpid();
    guard(folder);
    return folder;
}

void cv_folder_destroy(cv_folder *folder)
{
    if (!folder)
        return;
    remove_folder(folder->path);
    restore_actions(folder);
    current = NULL;
    g_free(folder->path);
    g_free(folder);
}

const char *cv_folder_path(const cv_folder *folder)
{
    return folder->path;
}

char *cv_folder_file(const cv_folder *folder, const char *name)
{
    return g_build_filename(folder->path, name, NULL);
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *list(const cv_folder *folder, const char *prefix, bool empty)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder->path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, prefix))
            continue;
        g_autofree char *path = cv_folder_file(folder, name);
        struct stat status;
        if (lstat(path, &status) == 0 && (status.st_size == 0) == empty)
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

GPtrArray *cv_folder_list(const cv_folder *folder, const char *prefix)
{
    return list(folder, prefix, false);
}

GPtrArray *cv_folder_list_empty(const cv_folder *folder, const char *prefix)
{
    return list(folder, prefix, true);
}

int cv_folder_process_of(const char *path)
{
    return (int)strtol(strchr(strrchr(path, '/'), '.') + 1, NULL, 10);
}
