#include "modules.h"

#include <elf.h>
#include <inttypes.h>
#include <sys/stat.h>

typedef struct {
    char *path, *name, *build_id;
    uint64_t bias, modified;
    bool is_executable, sought;
    cv_symbols *symbols; /* NULL if no file matches */
    uint64_t unnamed;
} module_file;

struct cv_trace_modules {
    cv_reading *reading;
    GArray *files;      /* of module_file */
    GHashTable *opened; /* path to cv_symbols, or to NULL */
    uint64_t named;
};

static void clear_file(void *data)
{
    module_file *file = data;
    g_free(file->path);
    g_free(file->name);
    g_free(file->build_id);
}

cv_trace_modules *cv_trace_modules_create(cv_reading *reading)
{
    cv_trace_modules *modules = g_new0(cv_trace_modules, 1);
    modules->reading = reading;
    modules->files = g_array_new(false, false, sizeof(module_file));
    g_array_set_clear_func(modules->files, clear_file);
    modules->opened =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cv_symbols_destroy);
    return modules;
}

void cv_trace_modules_destroy(cv_trace_modules *modules)
{
    if (g_hash_table_size(modules->opened) > 0) {
        cv_profile_locate_all(modules->reading->profile);
        modules->reading->profile->locator = NULL;
    }
    g_hash_table_destroy(modules->opened);
    g_array_free(modules->files, true);
    g_free(modules);
}

void cv_trace_modules_add(cv_trace_modules *modules, const cv_trace_module *module)
{
    module_file file = {
        .path = g_strndup(module->path.start, module->path.length),
        .build_id = module->build_id.length
                        ? g_strndup(module->build_id.start, module->build_id.length)
                        : NULL,
        .bias = module->bias,
        .modified = module->modified,
        .is_executable = module->is_executable,
    };
    file.name = g_path_get_basename(file.path);
    g_array_append_val(modules->files, file);
    cv_profile *profile = modules->reading->profile;
    if (file.is_executable)
        profile->title = cv_profile_intern(profile, cv_text_of(file.name));
}

static cv_symbols *open_once(cv_trace_modules *modules, const char *path)
{
    void *symbols = NULL;
    if (!g_hash_table_lookup_extended(modules->opened, path, NULL, &symbols) &&
        g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        symbols = cv_symbols_open(path, NULL);
        g_hash_table_insert(modules->opened, g_strdup(path), symbols);
    }
    return symbols;
}

static bool has_build_id(const cv_symbols *symbols, const module_file *file)
{
    return symbols && g_strcmp0(cv_symbols_executable(symbols)->build_id, file->build_id) == 0;
}

static bool has_name(const cv_symbols *symbols, const module_file *file)
{
    g_autofree char *name = g_path_get_basename(cv_symbols_executable(symbols)->path);
    return strcmp(name, file->name) == 0;
}

/* With no build id to go by, the executable that was given could be any other program. */
static bool is_given_file(const cv_symbols *given, const module_file *file)
{
    return has_build_id(given, file) &&
           (file->build_id || has_name(given, file) ||
            (file->is_executable && !g_file_test(file->path, G_FILE_TEST_EXISTS)));
}

/* The file that was given, the one that was traced, or one that has been copied along with either
 * the executable or the trace. */
static cv_symbols *find_symbols(cv_trace_modules *modules, const module_file *file)
{
    cv_symbols *given = modules->reading->options.symbols;
    if (is_given_file(given, file))
        return given;
    const char *neighbours[] = {file->path, given ? cv_symbols_executable(given)->path : NULL,
                                cv_input_name(modules->reading->input)};
    for (size_t i = 0; i < G_N_ELEMENTS(neighbours); i++) {
        if (!neighbours[i])
            continue;
        g_autofree char *folder = g_path_get_dirname(neighbours[i]);
        g_autofree char *path = g_build_filename(folder, file->name, NULL);
        cv_symbols *symbols = open_once(modules, path);
        if (has_build_id(symbols, file))
            return symbols;
    }
    return NULL;
}

static module_file *file_at(cv_trace_modules *modules, uint64_t number)
{
    module_file *file = &g_array_index(modules->files, module_file, number - 1);
    if (!file->sought)
        file->symbols = find_symbols(modules, file);
    file->sought = true;
    return file;
}

const cv_symbol *cv_trace_function_at(const cv_symbols *symbols, uint64_t address)
{
    unsigned machine = cv_symbols_executable(symbols)->machine;
    if (machine == EM_ARM || machine == EM_MIPS)
        address &= ~(uint64_t)1; /* the bit chooses the instruction set */
    const cv_symbol *symbol = cv_symbols_find(symbols, address);
    return symbol && symbol->start == address ? symbol : NULL;
}

cv_id cv_trace_add_unnamed(cv_profile *profile, const char *module, uint64_t address)
{
    char name[sizeof "0x" + 16];
    g_snprintf(name, sizeof name, "0x%" PRIx64, address);
    return cv_profile_add_function(profile, cv_text_of(module), CV_NO_TEXT, cv_text_of(name), 0);
}

cv_id cv_trace_modules_name(cv_trace_modules *modules, cv_trace_address entry,
                            cv_trace_address site)
{
    cv_profile *profile = modules->reading->profile;
    if (entry.module > modules->files->len || site.module > modules->files->len)
        return CV_NONE;
    if (entry.module == 0)
        return cv_trace_add_unnamed(profile, NULL, entry.address);
    module_file *file = file_at(modules, entry.module);
    uint64_t address = entry.address - file->bias;
    const cv_symbol *symbol = file->symbols ? cv_trace_function_at(file->symbols, address) : NULL;
    if (!symbol) {
        file->unnamed++;
        return cv_trace_add_unnamed(profile, file->name, address);
    }
    modules->named++;
    /* A fixed-address executable that takes a library function's address makes its own stub that
     * function's address everywhere. */
    if (site.module && site.module != entry.module && g_str_has_suffix(symbol->name, "@plt")) {
        const module_file *library = file_at(modules, site.module);
        const cv_symbol *own = library->symbols
                                   ? cv_symbols_find(library->symbols, site.address - library->bias)
                                   : NULL;
        if (own && g_str_has_prefix(symbol->name, own->name) &&
            strcmp(symbol->name + strlen(own->name), "@plt") == 0)
            return cv_symbols_add_function(library->symbols, own, profile);
    }
    return cv_symbols_add_function(file->symbols, symbol, profile);
}

static bool was_modified(const module_file *file)
{
    struct stat status;
    return stat(cv_symbols_executable(file->symbols)->path, &status) != 0 ||
           (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec !=
               file->modified;
}

/* Why no file matches, for g_free. */
static char *explain_absence(const cv_symbols *given, const module_file *file)
{
    const char *cure = file->is_executable ? "name the traced executable before the trace"
                                           : "put the traced library beside the trace";
    if (g_file_test(file->path, G_FILE_TEST_EXISTS))
        return g_strdup_printf("%s has been rebuilt since it was traced (its build id differs), so "
                               "its functions cannot be named; trace it again, or %s",
                               file->path, cure);
    if (given && file->is_executable)
        return g_strdup_printf("%s is not the build of %s that was traced (its build id differs); "
                               "trace it again, or %s",
                               cv_symbols_executable(given)->path, file->path, cure);
    return g_strdup_printf(
        "%s was traced but is not there now, so its functions cannot be named; %s", file->path,
        cure);
}

static void check_found_file(const cv_reading *reading, const module_file *file)
{
    const cv_executable *used = cv_symbols_executable(file->symbols);
    const cv_symbols *given = reading->options.symbols;
    if (!file->build_id && was_modified(file))
        cv_profile_warn(reading->profile, "executable-mismatch",
                        "%s has no build id and has been modified since it was traced, so its "
                        "names may be wrong; link it with -Wl,--build-id and trace it again",
                        used->path);
    else if (file->unnamed && used->stripped)
        cv_profile_warn(reading->profile, "stripped",
                        "%s is stripped, so some of its functions are shown as addresses; install "
                        "its debug file, or use a build that is not stripped",
                        used->path);
    if (given && given != file->symbols && has_name(given, file))
        cv_profile_warn(reading->profile, "executable-mismatch",
                        "%s is not the build that was traced, so %s was used; trace it again to "
                        "see the new build",
                        cv_symbols_executable(given)->path, used->path);
}

bool cv_trace_modules_check(const cv_trace_modules *modules, GError **error)
{
    const cv_reading *reading = modules->reading;
    for (guint i = 0; i < modules->files->len; i++) {
        const module_file *file = &g_array_index(modules->files, module_file, i);
        if (file->symbols) {
            check_found_file(reading, file);
        } else if (file->unnamed) {
            g_autofree char *message = explain_absence(reading->options.symbols, file);
            if (modules->named == 0)
                return cv_input_fail(reading->input, error, "%s", message);
            cv_profile_warn(reading->profile, "executable-mismatch", "%s", message);
        }
    }
    return true;
}
