/* The files that are open. */
#include "callviz/modules.h"

#include <sys/stat.h>

typedef struct {
    cv_symbols *symbols;
    GError *failure;
} attempt;

struct cv_symbol_files {
    char *const *folders;
    GHashTable *attempts; /* by path */
};

static void destroy_attempt(void *data)
{
    attempt *tried = data;
    cv_symbols_destroy(tried->symbols);
    g_clear_error(&tried->failure);
    g_free(tried);
}

cv_symbol_files *cv_symbol_files_create(char *const *folders)
{
    cv_symbol_files *files = g_new(cv_symbol_files, 1);
    *files = (cv_symbol_files){
        folders, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_attempt)};
    return files;
}

void cv_symbol_files_destroy(cv_symbol_files *files)
{
    g_hash_table_unref(files->attempts);
    g_free(files);
}

cv_symbols *cv_symbol_files_open(cv_symbol_files *files, const char *path, GError **error)
{
    attempt *tried = g_hash_table_lookup(files->attempts, path);
    if (!tried) {
        tried = g_new0(attempt, 1);
        tried->symbols = cv_symbols_open(path, files->folders, &tried->failure);
        g_hash_table_insert(files->attempts, g_strdup(path), tried);
    }
    if (tried->failure)
        g_propagate_error(error, g_error_copy(tried->failure));
    return tried->symbols;
}

char *const *cv_symbol_files_folders(const cv_symbol_files *files)
{
    return files->folders;
}

cv_source_match cv_symbol_files_match_source(cv_symbol_files *files, const char *path,
                                             const uint8_t *md5, int64_t *built_at)
{
    cv_source_match best = CV_SOURCE_NOT_NAMED;
    GHashTableIter each;
    g_hash_table_iter_init(&each, files->attempts);
    for (void *file, *tried; g_hash_table_iter_next(&each, &file, &tried);) {
        cv_symbols *symbols = ((attempt *)tried)->symbols;
        cv_source_match match =
            symbols ? cv_symbols_match_source(symbols, path, md5) : CV_SOURCE_NOT_NAMED;
        int64_t changed_at = match == CV_SOURCE_NOT_NAMED ? 0 : cv_file_changed_at(file);
        *built_at = MAX(*built_at, changed_at);
        best = MAX(best, match);
    }
    return best;
}

int64_t cv_file_changed_at(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    return (int64_t)MIN(status.st_mtim.tv_sec, G_MAXUINT32) * 1000000000 + status.st_mtim.tv_nsec;
}
