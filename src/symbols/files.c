/* The files that are open. */
#include "callviz/modules.h"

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
