/* Functions that come out as several, because their writer is loose about objects or files. */
#include "readers/callgrind/callgrind.h"

#include <stdlib.h>

/* Names are interned, so any order of their addresses brings namesakes together. */
static int compare_names(const void *left, const void *right)
{
    const cv_cg_function *a = left, *b = right;
    if (a->name != b->name)
        return (uintptr_t)a->name < (uintptr_t)b->name ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

/* By the format, a call without "cob=" or "cfi=" stays in the caller's object or file. pprof and
 * others leave them out anyway, which makes a callee that has no entry. */
static void join_callees(const cv_cg_function *namesakes, size_t count, cv_id *joined)
{
    for (const cv_cg_function *callee = namesakes; callee < namesakes + count; callee++) {
        size_t fits = 0;
        cv_id fit = CV_NONE;
        for (size_t i = 0; i < count && !callee->has_entry && fits < 2; i++) {
            const cv_cg_function *other = &namesakes[i];
            if (other->has_entry &&
                (!callee->has_stated_object || other->object == callee->object) &&
                (!callee->has_stated_file || other->file == callee->file)) {
                fit = other->id;
                fits++;
            }
        }
        if (fits == 1)
            joined[callee->id] = fit;
    }
}

static bool is_compiled_alone(const char *file)
{
    static const char *const extensions[] = {"c", "cc", "cpp", "cxx", "c++", "m",   "mm",
                                             "s", "f",  "f90", "f95", "f03", "f08", NULL};
    const char *dot = file ? strrchr(file, '.') : NULL;
    g_autofree char *extension = dot ? g_ascii_strdown(dot + 1, -1) : NULL;
    return extension && g_strv_contains(extensions, extension);
}

static bool is_toolchains(const char *file)
{
    return !file || g_str_has_prefix(file, "/usr/") || g_str_has_prefix(file, "/rustc/");
}

/* Cachegrind lists a function under every file that its code was inlined from. With two source
 * files, though, these are static functions, and a header's code may be either's. */
static void join_inlined(const cv_cg_function *namesakes, size_t count, cv_id *joined)
{
    const cv_cg_function *home = NULL, *source = NULL;
    for (const cv_cg_function *piece = namesakes; piece < namesakes + count; piece++) {
        if (is_compiled_alone(piece->file)) {
            if (source)
                return;
            source = piece;
        }
        if (!home || (is_toolchains(home->file) && !is_toolchains(piece->file)))
            home = piece;
    }
    for (size_t i = 0; i < count; i++)
        joined[namesakes[i].id] = (source ? source : home)->id;
}

static void move_facts(cv_profile *profile, const cv_id *joined)
{
    g_autoptr(GArray) map = g_array_new(false, false, sizeof(cv_id));
    /* The locations that this adds are met in their turn, and map to themselves. */
    for (cv_id l = 0; l < profile->location_count; l++) {
        cv_location old = profile->locations[l];
        cv_id moved = joined[old.function] == CV_NONE
                          ? l
                          : cv_profile_add_location(profile, joined[old.function], old.file,
                                                    old.line, CV_NONE);
        g_array_append_val(map, moved);
    }
    cv_profile_map_locations(profile, &g_array_index(map, cv_id, 0));
}

void cv_cg_join_namesakes(cv_cg_reader *reader)
{
    enum { MOST_NAMESAKES = 1000 }; /* for a callee to be sought among */
    cv_profile *profile = reader->reading->profile;
    size_t count = reader->names.functions_index.count;
    if (reader->dialect != CV_CG_OTHER || count == 0 || profile->error)
        return;
    bool is_cachegrind = reader->has_command && !reader->has_more_header && !profile->edge_count;
    cv_cg_function *all = reader->names.functions;
    qsort(all, count, sizeof *all, compare_names);
    g_autofree cv_id *joined = cv_ids_create(profile->function_count);
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && all[end].name == all[start].name;)
            end++;
        if (end - start == 1 || g_strcmp0(all[start].name, "[unknown]") == 0)
            continue;
        if (is_cachegrind)
            join_inlined(all + start, end - start, joined);
        else if (end - start <= MOST_NAMESAKES)
            join_callees(all + start, end - start, joined);
    }
    for (cv_id f = 0; f < profile->function_count; f++)
        if (joined[f] != CV_NONE) {
            move_facts(profile, joined);
            return;
        }
}
