/* Finding the file of a module, and saying what is wrong where that fails. */
#include "symbols/module.h"

#include <sys/stat.h>

/* perf before 5.10 pads every build id to 20 bytes. */
static bool is_same_build(const char *own, const char *recorded)
{
    if (!own || !g_str_has_prefix(recorded, own))
        return false;
    const char *padding = recorded + strlen(own);
    return padding[strspn(padding, "0")] == '\0';
}

static bool may_be_the_build(const cv_symbols *symbols, const cv_module *module)
{
    if (!symbols)
        return false;
    const char *own = cv_symbols_executable(symbols)->build_id;
    return module->build_id ? is_same_build(own, module->build_id)
                            : !own || !module->has_no_build_id;
}

static bool has_name(const cv_symbols *symbols, const cv_module *module)
{
    g_autofree char *name = g_path_get_basename(cv_symbols_executable(symbols)->path);
    return strcmp(name, module->name) == 0;
}

/* With no build id to go by, the executable that was given could be any other program. */
static bool is_given_file(const cv_modules *modules, const cv_module *module)
{
    return may_be_the_build(modules->given, module) &&
           (module->build_id || has_name(modules->given, module) ||
            (module->is_executable && !modules->given_is_taken &&
             !g_file_test(module->path, G_FILE_TEST_EXISTS)));
}

static void add_beside(GPtrArray *places, const char *neighbour, const cv_module *module)
{
    g_autofree char *folder = g_path_get_dirname(neighbour);
    g_ptr_array_add(places, g_build_filename(folder, module->name, NULL));
}

/* As distributions and perf's cache lay them out. */
static void add_by_build_id(GPtrArray *places, const char *folder, const char *build_id,
                            const char *suffix)
{
    if (build_id && strlen(build_id) > 2)
        g_ptr_array_add(places, g_strdup_printf("%s/.build-id/%.2s/%s%s", folder, build_id,
                                                build_id + 2, suffix));
}

static GPtrArray *list_places(const cv_modules *modules, const cv_module *module)
{
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    char *const *folders = cv_symbol_files_folders(modules->files);
    for (char *const *folder = folders; folder && *folder; folder++) {
        add_by_build_id(places, *folder, module->build_id, "");
        add_by_build_id(places, *folder, module->build_id, "/elf");
        g_ptr_array_add(places, g_build_filename(*folder, module->path, NULL));
        g_ptr_array_add(places, g_build_filename(*folder, module->name, NULL));
    }
    g_ptr_array_add(places, g_strdup(module->path));
    if (modules->given)
        add_beside(places, cv_symbols_executable(modules->given)->path, module);
    add_beside(places, modules->input_path, module);
    g_autofree char *cache = g_build_filename(g_get_home_dir(), ".debug", NULL);
    add_by_build_id(places, cache, module->build_id, "/elf");
    for (char *const *folder = folders; folder && *folder; folder++)
        add_by_build_id(places, *folder, module->build_id, ".debug");
    return places;
}

cv_symbols *cv_module_search(cv_modules *modules, const cv_module *module)
{
    cv_symbols *found = is_given_file(modules, module) ? modules->given : NULL;
    modules->given_is_taken |= found != NULL;
    g_autoptr(GPtrArray) places = list_places(modules, module);
    /* A debug file serves only if the file itself is nowhere. */
    for (unsigned i = 0; i < places->len && !(found && cv_symbols_executable(found)->has_code);
         i++) {
        if (!g_file_test(places->pdata[i], G_FILE_TEST_IS_REGULAR))
            continue;
        cv_symbols *symbols = cv_symbol_files_open(modules->files, places->pdata[i], NULL);
        if (may_be_the_build(symbols, module) &&
            !(found && cv_symbols_executable(symbols)->stripped))
            found = symbols;
    }
    return found;
}

char *cv_modules_explain_absence(const cv_modules *modules, cv_id id)
{
    const cv_module *module = &modules->list[id];
    const char *verb = modules->profile->format.verb ? modules->profile->format.verb : "profiled";
    g_autofree char *cure =
        g_strdup_printf(module->is_executable ? "name the %s executable before the profile"
                                              : "give the %s library's folder to --symbol-path",
                        verb);
    g_autoptr(GError) damage = NULL;
    if (g_file_test(module->path, G_FILE_TEST_IS_REGULAR)) {
        if (!cv_symbol_files_open(modules->files, module->path, &damage))
            return g_strdup(damage->message);
        return g_strdup_printf(
            "%s has been rebuilt since it was profiled (its build id differs), so "
            "its functions cannot be named; profile it again, or %s",
            module->path, cure);
    }
    if (modules->given && module->is_executable)
        return g_strdup_printf(
            "%s is not the build of %s that was profiled (its build id differs); "
            "profile it again, or %s",
            cv_symbols_executable(modules->given)->path, module->path, cure);
    return g_strdup_printf(
        "%s was profiled but is not there now, so its functions cannot be named; %s", module->path,
        cure);
}

static bool was_changed(const cv_module *module)
{
    struct stat status;
    return module->as_of && stat(cv_symbols_executable(module->symbols)->path, &status) == 0 &&
           (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec >
               module->as_of;
}

static void warn_of_file(const cv_modules *modules, const cv_module *module)
{
    const cv_executable *used = cv_symbols_executable(module->symbols);
    if (!module->build_id && was_changed(module))
        cv_profile_warn(
            modules->profile, "executable-mismatch",
            "%s has been modified since it was profiled, and the profile has no build id "
            "for it, so its names may be wrong; %sprofile it again",
            used->path, used->build_id ? "" : "link it with -Wl,--build-id and ");
    /* Nobody expects names inside a distribution's libraries. */
    else if (module->has_unnamed && used->stripped && !g_str_has_prefix(module->path, "/usr/lib") &&
             !g_str_has_prefix(module->path, "/lib"))
        cv_profile_warn(modules->profile, "stripped",
                        "%s is stripped, so some of its functions have no names; install its debug "
                        "file, or use a build that is not stripped",
                        used->path);
    if (cv_symbols_met_damage(module->symbols))
        cv_profile_warn(modules->profile, "damaged-dwarf",
                        "the debug information of %s is damaged, so some lines and inlined "
                        "functions are missing; copy or build it again",
                        used->path);
    if (modules->given && modules->given != module->symbols && has_name(modules->given, module) &&
        !may_be_the_build(modules->given, module))
        cv_profile_warn(
            modules->profile, "executable-mismatch",
            "%s is not the build that was profiled, so %s was used; profile it again to "
            "see the new build",
            cv_symbols_executable(modules->given)->path, used->path);
}

void cv_modules_warn(const cv_modules *modules)
{
    for (cv_id id = 0; id < modules->count; id++) {
        const cv_module *module = &modules->list[id];
        if (module->symbols) {
            warn_of_file(modules, module);
        } else if (module->has_unnamed) {
            g_autofree char *message = cv_modules_explain_absence(modules, id);
            cv_profile_warn(modules->profile, "executable-mismatch", "%s", message);
        }
    }
}
