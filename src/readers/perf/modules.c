#include "readers/perf/modules.h"

/* From an interned name to its module, or to NULL if several have it. */
static GHashTable *modules_by_name(const cv_profile *profile)
{
    GHashTable *modules = g_hash_table_new(NULL, NULL);
    for (cv_id i = 0; i < profile->function_count; i++) {
        const cv_function *function = &profile->functions[i];
        gpointer name = (gpointer)function->name, module = (gpointer)function->module, known;
        if (!module || strcmp(name, "[unknown]") == 0)
            continue;
        bool is_shared =
            g_hash_table_lookup_extended(modules, name, NULL, &known) && known != module;
        g_hash_table_insert(modules, name, is_shared ? NULL : module);
    }
    return modules;
}

void cv_perf_settle_modules(cv_profile *profile)
{
    g_autoptr(GHashTable) modules = modules_by_name(profile);
    bool has_changed = false;
    for (cv_id i = 0; i < profile->function_count; i++) {
        cv_function *function = &profile->functions[i];
        if (!function->module) {
            function->module = g_hash_table_lookup(modules, function->name);
            has_changed |= function->module != NULL;
        }
    }
    if (!has_changed)
        return;
    /* Copying joins the functions that now look alike, and their frames of the tree. */
    g_autoptr(cv_profile) copy = cv_profile_copy(profile);
    copy->format = profile->format;
    cv_profile old = *profile;
    *profile = *copy;
    *copy = old;
}
