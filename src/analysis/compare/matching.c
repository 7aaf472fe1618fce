/* Functions with the same stem are paired by where they live, then by who calls them. */
#include "analysis/compare/matching.h"

#include "analysis/compare/stems.h"
#include "analysis/graph.h"
#include "callviz/input.h"
#include "callviz/names.h"

#include <stdlib.h>

typedef enum { HINT_NEIGHBOURS, HINT_CHIEF_CALLER, HINT_LINE, HINT_COUNT } hint;

/* Strings are interned, so their addresses serve. */
typedef struct {
    uintptr_t first, second;
} sort_key;

/* A function with its copies. */
typedef struct clone_set {
    const cv_function *function; /* the first member by name, which is the original if it ran */
    const char *origin, *stem;
    int side;
    uint32_t size;
    uint32_t hints[HINT_COUNT];
    double chief_call;
    sort_key key;
    struct clone_set *partner;
    struct clone_set *follows; /* the other side's one function for this and its overloads */
    cv_id joined;
} clone_set;

typedef struct {
    clone_set **at;
    size_t count;
} group;

typedef struct {
    cv_string_pool *strings;
    GHashTable *modules[CV_SIDES]; /* their base names */
    clone_set *clone_sets;         /* an empty one follows the last */
    uint32_t count;
} matcher;

/* How many trailing parts of the module's and the file's paths must agree, strictest first. */
#define WHOLE UINT_MAX
static const struct {
    unsigned module, file;
} places[] = {{WHOLE, WHOLE}, {1, 3}, {1, 2}, {1, 1}, {0, WHOLE},
              {0, 3},         {0, 2}, {0, 1}, {1, 0}, {0, 0}};

static const char *tail_of(matcher *m, const char *path, unsigned parts)
{
    return parts ? cv_string_pool_intern(m->strings, cv_text_of(cv_path_tail(path, parts))) : NULL;
}

static bool is_copy_of(const clone_set *set, const cv_function *function, const char *origin)
{
    return set->function && set->origin == origin && set->function->module == function->module &&
           set->function->file == function->file && set->function->ordinal == function->ordinal;
}

/* Returns each function's set. */
static cv_id *gather_clone_sets(matcher *m, const cv_graph *graph, int side)
{
    cv_id *clone_set_of = cv_ids_create(graph->node_count);
    uint32_t first = m->count;
    cv_index index = {0};
    for (cv_id f = 0; f < graph->node_count; f++) {
        if (!graph->nodes[f].present)
            continue;
        const cv_function *function = cv_graph_function(graph, f);
        const char *origin = cv_string_pool_intern(m->strings, cv_origin_of(function->name));
        cv_index_search search = cv_index_start(
            &index, cv_hash_numbers((uintptr_t)origin + ((uint64_t)function->ordinal << 40),
                                    (uintptr_t)function->file + 31 * (uintptr_t)function->module));
        cv_id id = cv_index_next(&index, &search);
        while (id != CV_NONE && !is_copy_of(&m->clone_sets[id], function, origin))
            id = cv_index_next(&index, &search);
        if (id == CV_NONE)
            cv_index_insert(&index, &search, id = first + index.count);
        clone_set *own = &m->clone_sets[clone_set_of[f] = id];
        own->origin = origin;
        if (!own->size++ || cv_function_compare(function, own->function) < 0)
            own->function = function;
    }
    cv_index_finish(&index);
    for (clone_set *own = m->clone_sets + first; own->function; own++, m->count++) {
        own->side = side;
        own->stem = cv_stem_of(m->strings, own->function);
        own->hints[HINT_LINE] = own->function->line;
        g_hash_table_add(m->modules[side], (void *)tail_of(m, own->function->module, 1));
    }
    return clone_set_of;
}

static void note_neighbours(matcher *m, const cv_graph *graph, const cv_id *clone_set_of)
{
    g_autofree uint32_t *hashes = g_new(uint32_t, graph->node_count + 1);
    for (uint32_t i = 0; i < graph->function_count; i++) {
        cv_id f = graph->order[i];
        hashes[f] = cv_hash_text(cv_text_of(m->clone_sets[clone_set_of[f]].stem));
    }
    for (cv_id a = 0; a < graph->edge_count; a++) {
        const cv_edge *edge = &graph->edges[a];
        clone_set *caller = &m->clone_sets[clone_set_of[edge->caller]];
        clone_set *callee = &m->clone_sets[clone_set_of[edge->callee]];
        if (caller == callee)
            continue;
        caller->hints[HINT_NEIGHBOURS] += cv_hash_numbers(hashes[edge->callee], 1);
        callee->hints[HINT_NEIGHBOURS] += cv_hash_numbers(hashes[edge->caller], 2);
        double weight = edge->count == CV_UNKNOWN ? cv_edge_cost(edge) : (double)edge->count;
        if (weight > callee->chief_call ||
            (weight == callee->chief_call &&
             hashes[edge->caller] > callee->hints[HINT_CHIEF_CALLER])) {
            callee->chief_call = weight;
            callee->hints[HINT_CHIEF_CALLER] = hashes[edge->caller];
        }
    }
}

static int compare_keys(sort_key a, sort_key b)
{
    if (a.first != b.first)
        return a.first < b.first ? -1 : 1;
    return (a.second > b.second) - (a.second < b.second);
}

static int compare_clone_sets(const void *left, const void *right)
{
    const clone_set *a = *(clone_set *const *)left, *b = *(clone_set *const *)right;
    int order = compare_keys(a->key, b->key);
    if (order || a->side != b->side)
        return order ? order : a->side - b->side;
    if (a->function->line != b->function->line)
        return a->function->line < b->function->line ? -1 : 1;
    return cv_function_compare(a->function, b->function);
}

static void sort_group(group all)
{
    qsort((void *)all.at, all.count, sizeof *all.at, compare_clone_sets);
}

/* Takes the sets that share a key off the front of `rest`, which is sorted. The old side's
 * come first, and `old_count` says how many they are. */
static group take_equals(group *rest, size_t *old_count)
{
    group equals = {rest->at, 0};
    *old_count = 0;
    while (equals.count < rest->count &&
           compare_keys(rest->at[equals.count]->key, rest->at[0]->key) == 0)
        *old_count += rest->at[equals.count++]->side == CV_BEFORE;
    rest->at += equals.count;
    rest->count -= equals.count;
    return equals;
}

/* Moves them to the front. */
static group keep_unpaired(group all)
{
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++) {
        clone_set *own = all.at[i];
        if (!own->partner) {
            all.at[i] = all.at[kept];
            all.at[kept++] = own;
        }
    }
    return (group){all.at, kept};
}

static void pair_in_order(group equals, size_t old_count)
{
    for (size_t i = 0; i < MIN(old_count, equals.count - old_count); i++) {
        clone_set *older = equals.at[i], *newer = equals.at[old_count + i];
        if (!older->partner && !newer->partner) {
            older->partner = newer;
            newer->partner = older;
        }
    }
}

/* Pairs those whose key only one set on each side has. */
static void pair_unique(group all)
{
    sort_group(all);
    for (size_t old_count; all.count;) {
        group equals = take_equals(&all, &old_count);
        if (equals.count == 2)
            pair_in_order(equals, old_count);
    }
}

/* Edits move the functions of a file, but seldom past each other. */
static bool keep_their_order(group equals, size_t old_count)
{
    for (size_t i = 0; i < equals.count; i++)
        if (!equals.at[i]->function->line)
            return false;
    return equals.count == 2 * old_count && equals.at[0]->key.second;
}

static void pair_namesakes(group equals, size_t old_count)
{
    if (old_count == 0 || old_count == equals.count)
        return;
    if (equals.count > 2 && !keep_their_order(equals, old_count)) {
        for (int h = 0; h <= HINT_COUNT; h++) {
            for (size_t i = 0; i < equals.count; i++)
                equals.at[i]->key = (sort_key){h < HINT_COUNT ? equals.at[i]->hints[h] : 0, 0};
            pair_unique(equals);
            equals = keep_unpaired(equals);
        }
        equals = take_equals(&equals, &old_count);
    }
    pair_in_order(equals, old_count);
}

/* A name such as "[unknown]" says nothing, so it stays in its module unless that was renamed. */
static bool is_tied_to_module(matcher *m, const clone_set *own)
{
    return own->stem[0] == '[' && own->function->module &&
           g_hash_table_contains(m->modules[!own->side], tail_of(m, own->function->module, 1));
}

static void pair_by_place(matcher *m, group all)
{
    for (size_t p = 0; p < G_N_ELEMENTS(places) && all.count > 1; p++) {
        for (size_t i = 0; i < all.count; i++) {
            clone_set *own = all.at[i];
            unsigned module_parts = MAX(places[p].module, is_tied_to_module(m, own));
            own->key = (sort_key){(uintptr_t)tail_of(m, own->function->module, module_parts),
                                  (uintptr_t)tail_of(m, own->function->file, places[p].file)};
        }
        sort_group(all);
        size_t old_count = 0;
        for (group rest = all; rest.count;) {
            group equals = take_equals(&rest, &old_count);
            pair_namesakes(equals, old_count);
        }
        all = keep_unpaired(all);
    }
}

static sort_key name_key(const clone_set *own, const char *name)
{
    bool is_line = own->function->flags & CV_FUNCTION_LINE;
    return (sort_key){(uintptr_t)name, is_line ? own->function->ordinal : 0};
}

static bool has_parameters(const char *name)
{
    const char *close = strrchr(name, ')');
    return close && !strstr(close, "::") && !strchr(close, '>') &&
           !g_str_has_suffix(name, "::operator()");
}

/* perf's own names have no parameters, so one of them stands for all the overloads. */
static void join_overloads(group equals, size_t old_count)
{
    if (equals.count < 3 || (old_count != 1 && old_count + 1 != equals.count))
        return;
    clone_set *lone = equals.at[old_count == 1 ? 0 : old_count];
    for (size_t i = 0; i < equals.count; i++)
        if (equals.at[i]->partner || has_parameters(equals.at[i]->stem) == (equals.at[i] == lone))
            return;
    for (size_t i = 0; i < equals.count; i++)
        equals.at[i]->follows = equals.at[i] == lone ? NULL : lone;
}

/* Pairs by what `respell` makes of each stem, for g_free; NULL keeps a function apart. */
static void pair_by_other_name(matcher *m, group all, char *(*respell)(const char *stem))
{
    for (size_t i = 0; i < all.count; i++) {
        clone_set *own = all.at[i];
        g_autofree char *name = own->stem[0] == '[' ? NULL : respell(own->stem);
        own->key = name ? name_key(own, cv_string_pool_intern(m->strings, cv_text_of(name)))
                        : (sort_key){(uintptr_t)own, 0};
    }
    pair_unique(all);
}

/* A parameter's type changed, or one profiler prints parameters and the other does not. */
static void pair_by_short_name(matcher *m, group all, char *(*shorten)(const char *name))
{
    pair_by_other_name(m, all, shorten);
    for (size_t old_count; all.count;) {
        group equals = take_equals(&all, &old_count);
        join_overloads(equals, old_count);
    }
}

/* Symbols and DWARF name a glibc function differently, and each processor has its own variant. */
static char *library_name(const char *stem)
{
    if (g_str_has_suffix(stem, "@plt"))
        return NULL;
    const char *known = cv_libc_function_named(stem).name;
    cv_text name = known ? cv_text_of(known) : (cv_text){stem, strcspn(stem, "@")};
    cv_scan_literal(&name, "__GI_");
    if (cv_text_starts_with(name, "__libc_start_main"))
        name = cv_text_of("__libc_start_main");
    if (cv_text_is(name, "qsort_r")) /* to which qsort only jumps */
        name = cv_text_of("qsort");
    return g_strndup(name.start, name.length);
}

static void pair_clone_sets(matcher *m)
{
    g_autofree clone_set **list = g_new(clone_set *, m->count + 1);
    group all = {list, m->count};
    for (uint32_t i = 0; i < m->count; i++) {
        list[i] = &m->clone_sets[i];
        list[i]->key = name_key(list[i], list[i]->stem);
    }
    sort_group(all);
    size_t old_count = 0;
    for (group rest = all; rest.count;)
        pair_by_place(m, take_equals(&rest, &old_count));

    bool any_left[CV_SIDES] = {false, false};
    for (uint32_t i = 0; i < m->count; i++)
        any_left[list[i]->side] |= !list[i]->partner;
    if (!any_left[CV_BEFORE] || !any_left[CV_AFTER])
        return;
    pair_by_other_name(m, keep_unpaired(all), library_name);
    pair_by_short_name(m, all, cv_template_name_text);
    pair_by_short_name(m, all, cv_short_name_text);
}

/* The new side describes a pair, and the old one fills in what it does not know. */
static cv_id add_joined(cv_profile *joined, const clone_set *own)
{
    const cv_function *function = own->function;
    const cv_function *other = own->partner ? own->partner->function : function;
    const cv_function *placed = function->file || function->line ? function : other;
    cv_function_text text = cv_function_text_of(function);
    text.name = own->size > 1 ? cv_text_of(own->origin) : text.name;
    text.module = function->module ? text.module : cv_text_of(other->module);
    text.file = cv_text_of(placed->file);
    text.line = placed->line;
    text.flags |= other->flags;
    text.distinct = true;
    return cv_profile_add_function(joined, &text);
}

/* Those that follow another come last. */
static void join_clone_sets(matcher *m, cv_profile *joined)
{
    for (int side = CV_AFTER; side >= CV_BEFORE; side--)
        for (clone_set *own = m->clone_sets; own < m->clone_sets + m->count; own++)
            if (own->side == side && !own->follows)
                own->joined = side == CV_BEFORE && own->partner ? own->partner->joined
                                                                : add_joined(joined, own);
    for (clone_set *own = m->clone_sets; own < m->clone_sets + m->count; own++)
        if (own->follows)
            own->joined = own->follows->joined;
}

void cv_match_functions(const cv_graph *const graphs[CV_SIDES], cv_profile *joined,
                        cv_id *maps[CV_SIDES])
{
    g_autoptr(cv_string_pool) strings = cv_string_pool_create();
    g_autofree clone_set *clone_sets =
        g_new0(clone_set, graphs[CV_BEFORE]->function_count + graphs[CV_AFTER]->function_count + 1);
    matcher m = {.strings = strings, .clone_sets = clone_sets};
    for (int side = 0; side < CV_SIDES; side++) {
        m.modules[side] = g_hash_table_new(NULL, NULL);
        maps[side] = gather_clone_sets(&m, graphs[side], side);
        note_neighbours(&m, graphs[side], maps[side]);
    }
    pair_clone_sets(&m);
    join_clone_sets(&m, joined);
    for (int side = 0; side < CV_SIDES; side++) {
        for (cv_id f = 0; f < graphs[side]->node_count; f++)
            if (maps[side][f] != CV_NONE)
                maps[side][f] = clone_sets[maps[side][f]].joined;
        g_hash_table_unref(m.modules[side]);
    }
}
