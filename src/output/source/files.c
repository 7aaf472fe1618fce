#include "output/source/files.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 64 << 20 };

/* The current folder's work tree, or else that folder. */
static char *find_work_tree(void)
{
    g_autofree char *current = realpath(".", NULL);
    for (char *folder = g_strdup(current); folder;) {
        g_autofree char *here = folder, *git = g_build_filename(folder, ".git", NULL);
        if (g_file_test(git, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&here);
        folder = strcmp(here, "/") == 0 ? NULL : g_path_get_dirname(here);
    }
    return g_steal_pointer(&current);
}

/* Of OLD=NEW, the latter. A folder may have = in its name, though. */
static const char *folder_of(const char *source_path)
{
    const char *equals = strchr(source_path, '=');
    return equals && !g_file_test(source_path, G_FILE_TEST_IS_DIR) ? equals + 1 : source_path;
}

/* The rest of `path`, from a slash on, or NULL if it is not inside `folder`. */
static const char *path_inside(const char *path, const char *folder, size_t length)
{
    while (length > 0 && folder[length - 1] == '/')
        length--;
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length : NULL;
}

static void add_endings(GPtrArray *candidates, const char *folder, const char *named)
{
    for (const char *rest = named; rest && *rest; rest = strchr(rest + 1, '/'))
        g_ptr_array_add(candidates, g_build_filename(folder, rest, NULL));
}

/* Replaced paths come first, then the path as it stands, then its endings, longest first. */
static GPtrArray *list_candidates(const char *named, char *const *paths, const char *work_tree)
{
    GPtrArray *candidates = g_ptr_array_new_with_free_func(g_free);
    for (char *const *path = paths; path && *path; path++) {
        const char *folder = folder_of(*path);
        const char *rest =
            folder == *path ? NULL : path_inside(named, *path, (size_t)(folder - 1 - *path));
        if (rest)
            g_ptr_array_add(candidates, g_build_filename(*folder ? folder : ".", rest, NULL));
    }
    if (g_path_is_absolute(named))
        g_ptr_array_add(candidates, g_strdup(named));
    for (char *const *path = paths; path && *path; path++)
        if (folder_of(*path) == *path)
            add_endings(candidates, *path, named);
    if (!g_path_is_absolute(named))
        g_ptr_array_add(candidates, g_strdup(named));
    if (work_tree) {
        add_endings(candidates, ".", named);
        add_endings(candidates, work_tree, named);
    }
    return candidates;
}

typedef enum { OUTSIDE, HIDDEN, ALLOWED } permission;

static permission permission_in(const char *real_path, const char *folder)
{
    g_autofree char *real_folder = folder ? realpath(*folder ? folder : ".", NULL) : NULL;
    const char *rest =
        real_folder ? path_inside(real_path, real_folder, strlen(real_folder)) : NULL;
    return !rest ? OUTSIDE : strstr(rest, "/.") ? HIDDEN : ALLOWED;
}

/* Returns why it may not be read, or NULL. */
static char *forbid(const char *real_path, char *const *paths, const char *work_tree)
{
    permission best = permission_in(real_path, work_tree);
    for (; paths && *paths; paths++) {
        permission given = permission_in(real_path, folder_of(*paths));
        best = MAX(best, given);
    }
    if (best == ALLOWED)
        return NULL;
    if (best == HIDDEN || strrchr(real_path, '/')[1] == '.')
        return g_strdup("hidden files and folders are not read");
    g_autofree char *folder = g_path_get_dirname(real_path), *quoted = g_shell_quote(folder);
    return g_strdup_printf("it is outside this work tree; --source-path %s allows it", quoted);
}

/* Opening a device may already do something, so the kind of file is checked first. */
static void read_text(cv_source_file *file, const char *real_path, struct stat *status)
{
    g_autoptr(GError) error = NULL;
    if (!S_ISREG(status->st_mode))
        file->problem = g_strdup("it is not a regular file");
    else if (status->st_size > LARGEST_FILE)
        file->problem = g_strdup_printf("it is over the limit of %d MiB", LARGEST_FILE >> 20);
    else if (status->st_size == 0) /* as the kernel's endless files claim to be */
        file->text = g_strdup("");
    else if (!g_file_get_contents(real_path, &file->text, &file->length, &error))
        file->problem = g_strdup(error->message);
}

static const char *find_staleness(const cv_source_file *file, const char *named,
                                  const cv_source_search *search)
{
    uint8_t digest[CV_MD5_SIZE];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(checksum, (const guchar *)file->text, (gssize)file->length);
    g_checksum_get_digest(checksum, digest, &size);
    int64_t built_at = 0, changed_at = cv_file_changed_at(file->path);
    cv_source_match match =
        search->compiled ? cv_symbol_files_match_source(search->compiled, named, digest, &built_at)
                         : CV_SOURCE_NOT_NAMED;
    if (match >= CV_SOURCE_DIFFERS)
        return match == CV_SOURCE_DIFFERS ? "is not the file that was compiled" : NULL;
    if (built_at && changed_at > built_at)
        return "was changed after the program was built";
    return search->profiled_at && changed_at > search->profiled_at
               ? "was changed after the profile was written"
               : NULL;
}

cv_source_file *cv_source_file_open(const char *named, const cv_source_search *search,
                                    bool may_guess)
{
    cv_source_file *file = g_new0(cv_source_file, 1);
    g_autofree char *work_tree = find_work_tree();
    /* A namesake in the work tree is not the file, if that is still in its place. */
    may_guess = may_guess && !g_file_test(named, G_FILE_TEST_EXISTS);
    g_autoptr(GPtrArray) candidates = list_candidates(strlen(named) < PATH_MAX ? named : "",
                                                      search->paths, may_guess ? work_tree : NULL);
    for (unsigned i = 0; i < candidates->len && !file->text; i++) {
        g_autofree char *real_path = realpath(candidates->pdata[i], NULL);
        struct stat status;
        if (!real_path || stat(real_path, &status) != 0 || S_ISDIR(status.st_mode))
            continue;
        g_autofree char *earlier = g_steal_pointer(&file->problem);
        if (!(file->problem = forbid(real_path, search->paths, work_tree)))
            read_text(file, real_path, &status);
        if (file->text) {
            file->path = g_steal_pointer(&real_path);
            file->staleness = find_staleness(file, named, search);
        } else if (earlier) {
            g_free(file->problem);
            file->problem = g_steal_pointer(&earlier);
        }
    }
    if (!file->text && !file->problem)
        file->problem = g_strdup("it was not found; give its folder with --source-path DIR, or "
                                 "--source-path OLD=NEW");
    return file;
}

void cv_source_file_destroy(cv_source_file *file)
{
    g_free(file->path);
    g_free(file->text);
    g_free(file->problem);
    g_free(file);
}
