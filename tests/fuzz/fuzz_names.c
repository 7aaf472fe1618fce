/* Each line of the input is a name. Labels must come out distinct, and as valid UTF-8. */
#include "callviz/names.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_labels(cv_profile *profile)
{
    size_t count = profile->function_count;
    g_autofree cv_id *ids = g_new(cv_id, count);
    for (cv_id id = 0; id < count; id++)
        ids[id] = id;
    cv_short_name *names = cv_short_names_create(profile->functions, ids, count);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++) {
        bool valid =
            g_utf8_validate(names[i].scope, -1, NULL) && g_utf8_validate(names[i].base, -1, NULL);
        if (!valid || !*names[i].base ||
            !g_hash_table_add(seen, g_strconcat(names[i].scope, names[i].base, NULL)))
            abort();
    }
    cv_short_names_destroy(names, count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    g_autoptr(cv_profile) profile = cv_profile_create();
    for (uint32_t i = 0; lines[i]; i++) {
        cv_short_name name = cv_shorten_name(lines[i]);
        cv_short_name_finish(&name);
        g_free(cv_strip_name(lines[i]));
        if (*lines[i])
            cv_profile_add_function(
                profile, &(cv_function_text){.name = cv_text_of(lines[i]), .ordinal = i});
    }
    check_labels(profile);
    return 0;
}
