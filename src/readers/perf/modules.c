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
    uint32_t count = profile->location_count;
    g_autofree cv_id *map = g_new0(cv_id, count + 1);
    bool has_changed = false;
    for (cv_id l = 0; l < count; l++) {
        cv_location location = profile->locations[l];
        const cv_function *host = &profile->functions[location.host];
        const char *module = host->module ? NULL : g_hash_table_lookup(modules, host->name);
        map[l] = l;
        if (!module)
            continue;
        cv_function_text text = cv_function_text_of(&profile->functions[location.function]);
        text.module = cv_text_of(module);
        map[l] = cv_profile_add_location(
            profile, cv_profile_add_function(profile, &text), location.file, location.line,
            location.inlined_into == CV_NONE ? CV_NONE : map[location.inlined_into]);
        has_changed = true;
    }
    if (!has_changed)
        return;
    map = g_renew(cv_id, map, profile->location_count);
    for (cv_id l = count; l < profile->location_count; l++)
        map[l] = l;
    cv_profile_map_locations(profile, map);
}
