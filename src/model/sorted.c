/* A copy of a profile in an order that does not depend on how it was read. */
#include "model/lookup.h"

#include <stdlib.h>

typedef struct {
    const cv_profile *from;
    cv_profile *to;
    const cv_metric *const *metrics; /* those of `from` that are kept */
    uint32_t metric_count;
    bool *kept_flat, *counted_flat, *kept_frames, *used_locations;
    cv_id_map map;
} copying;

static int compare_functions(const void *left, const void *right, void *data)
{
    const cv_function *functions = data;
    return cv_function_compare(&functions[*(const cv_id *)left], &functions[*(const cv_id *)right]);
}

static int compare_threads(const void *left, const void *right, void *data)
{
    const cv_thread *threads = data;
    const cv_thread *a = &threads[*(const cv_id *)left], *b = &threads[*(const cv_id *)right];
    return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : g_strcmp0(a->name, b->name);
}

static int compare_depths(const void *left, const void *right, void *data)
{
    const cv_location *locations = data;
    return (int)locations[*(const cv_id *)left].depth - (int)locations[*(const cv_id *)right].depth;
}

/* For locations of one depth, once those above them are copied. */
static int compare_locations(const void *left, const void *right, void *data)
{
    const copying *c = data;
    const cv_location *a = &c->from->locations[*(const cv_id *)left];
    const cv_location *b = &c->from->locations[*(const cv_id *)right];
    cv_id ours = cv_mapped(c->map.locations, a->inlined_into);
    cv_id theirs = cv_mapped(c->map.locations, b->inlined_into);
    if (ours != theirs)
        return ours < theirs ? -1 : 1;
    if (a->function != b->function)
        return c->map.functions[a->function] < c->map.functions[b->function] ? -1 : 1;
    int order = g_strcmp0(a->file, b->file);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

/* As in a graph, a stack that only a metric left out saw is left out too. */
static void choose_frames(copying *c)
{
    for (cv_id n = c->from->frame_count; n-- > 0;) {
        c->kept_frames[n] |= c->metric_count == c->from->metric_count ||
                             cv_column_get(&c->metrics[0]->frame_self, n) > 0 ||
                             cv_column_get(&c->metrics[0]->frame_samples, n) > 0;
        c->kept_frames[MIN(c->from->frames[n].parent, c->from->frame_count)] |= c->kept_frames[n];
        c->used_locations[c->from->frames[n].location] |= c->kept_frames[n];
    }
}

static bool has_cost(const copying *c, cv_id entry)
{
    for (cv_id m = 0; m < c->metric_count; m++)
        if (cv_column_get(&c->metrics[m]->flat_self, entry) > 0 ||
            cv_column_get(&c->metrics[m]->flat_samples, entry) > 0 ||
            cv_column_get(&c->metrics[m]->flat_total, entry) > 0)
            return true;
    return false;
}

static int compare_places(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static uint64_t place_of(cv_id thread, cv_id location)
{
    return (uint64_t)thread << 32 | location;
}

/* An entry with no cost and no calls of its own comes and goes with the reader, so it is dropped
 * where an edge or a frame counts the calls to its location. */
static void choose_flat(copying *c)
{
    const cv_profile *from = c->from;
    g_autofree uint64_t *counted =
        g_new(uint64_t, (size_t)from->edge_count + from->frame_count + 1);
    size_t count = 0;
    for (cv_id e = 0; e < from->edge_count; e++)
        if (from->edges[e].count != CV_UNKNOWN)
            counted[count++] = place_of(from->edges[e].thread, from->edges[e].callee);
    for (cv_id n = 0; n < from->frame_count; n++)
        if (c->kept_frames[n] && from->frames[n].calls != CV_UNKNOWN)
            counted[count++] = place_of(from->frames[n].thread, from->frames[n].location);
    qsort(counted, count, sizeof *counted, compare_places);
    for (cv_id i = 0; i < from->flat_count; i++) {
        const cv_flat_entry *entry = &from->flat[i];
        uint64_t place = place_of(entry->thread, entry->location);
        c->counted_flat[i] = bsearch(&place, counted, count, sizeof place, compare_places) != NULL;
        c->kept_flat[i] = has_cost(c, i) || (entry->calls != 0 && entry->calls != CV_UNKNOWN) ||
                          !c->counted_flat[i];
        c->used_locations[entry->location] |= c->kept_flat[i];
    }
}

/* Returns the ids under `all` that are `used` (NULL for all), for g_free. */
static cv_id *list_used(const bool *used, uint32_t all, uint32_t *count)
{
    cv_id *ids = g_new0(cv_id, all + 1);
    *count = 0;
    for (cv_id id = 0; id < all; id++)
        if (!used || used[id])
            ids[(*count)++] = id;
    return ids;
}

static void copy_functions(copying *c)
{
    const cv_profile *from = c->from;
    g_autofree bool *used = g_new0(bool, from->function_count + 1);
    for (cv_id e = 0; e < from->edge_count; e++)
        c->used_locations[from->edges[e].caller] = c->used_locations[from->edges[e].callee] = true;
    for (cv_id l = from->location_count; l-- > 0;) {
        used[from->locations[l].function] |= c->used_locations[l];
        c->used_locations[MIN(from->locations[l].inlined_into, from->location_count)] |=
            c->used_locations[l];
    }
    uint32_t count;
    g_autofree cv_id *order = list_used(used, from->function_count, &count);
    qsort_r(order, count, sizeof *order, compare_functions, from->functions);
    for (uint32_t i = 0; i < count; i++)
        cv_copy_function(c->to, from, &c->map, order[i]);
}

static void copy_locations(copying *c)
{
    uint32_t count;
    g_autofree cv_id *order = list_used(c->used_locations, c->from->location_count, &count);
    cv_location *locations = c->from->locations;
    qsort_r(order, count, sizeof *order, compare_depths, locations);
    for (uint32_t start = 0, end = 0; start < count; start = end) {
        while (end < count && locations[order[end]].depth == locations[order[start]].depth)
            end++;
        qsort_r(order + start, end - start, sizeof *order, compare_locations, c);
        for (uint32_t i = start; i < end; i++)
            cv_copy_location(c->to, c->from, &c->map, order[i]);
    }
}

static void copy_threads(copying *c)
{
    uint32_t count;
    g_autofree cv_id *order = list_used(NULL, c->from->thread_count, &count);
    qsort_r(order, count, sizeof *order, compare_threads, c->from->threads);
    for (uint32_t i = 0; i < count; i++)
        cv_copy_thread(c->to, c->from, &c->map, order[i]);
}

static cv_sort_item item_at(const copying *c, cv_id thread, cv_id location, cv_id id)
{
    return (cv_sort_item){{cv_mapped(c->map.threads, thread), c->map.locations[location]}, id};
}

static void copy_flat(copying *c)
{
    g_autofree cv_sort_item *items = g_new(cv_sort_item, c->from->flat_count + 1);
    uint32_t count = 0;
    for (cv_id i = 0; i < c->from->flat_count; i++)
        if (c->kept_flat[i])
            items[count++] = item_at(c, c->from->flat[i].thread, c->from->flat[i].location, i);
    cv_sort_items(items, count);
    for (uint32_t i = 0; i < count; i++) {
        cv_copy_flat(c->to, c->from, &c->map, items[i].id);
        cv_flat_entry *copy = &c->to->flat[c->map.flat[items[i].id]];
        copy->calls = cv_count_add(copy->calls, c->counted_flat[items[i].id] ? 0 : CV_UNKNOWN);
    }
}

static void copy_edges(copying *c)
{
    uint32_t count = c->from->edge_count;
    g_autofree cv_sort_item *items = g_new(cv_sort_item, count + 1);
    for (cv_id e = 0; e < count; e++) {
        items[e] = item_at(c, c->from->edges[e].thread, c->from->edges[e].caller, e);
        items[e].keys[2] = c->map.locations[c->from->edges[e].callee];
    }
    cv_sort_items(items, count);
    for (uint32_t i = 0; i < count; i++)
        cv_copy_edge(c->to, c->from, &c->map, items[i].id);
}

static void copy_frames(copying *c)
{
    uint32_t count = c->from->frame_count;
    g_autofree cv_sort_item *items = g_new(cv_sort_item, count + 1);
    for (cv_id n = 0; n < count; n++) {
        const cv_profile_frame *frame = &c->from->frames[n];
        items[n] = (cv_sort_item){{frame->parent, cv_mapped(c->map.threads, frame->thread),
                                   c->map.locations[frame->location]},
                                  n};
    }
    g_autofree cv_id *order = cv_sort_tree(items, count);
    for (uint32_t i = 0; i < count; i++)
        if (c->kept_frames[order[i]])
            cv_copy_frame(c->to, c->from, &c->map, order[i]);
}

static cv_profile *copy_description(const cv_profile *from)
{
    cv_profile *to = cv_profile_create();
    cv_profile_set_format(to, from->format);
    to->title = cv_profile_intern(to, cv_text_of(from->title));
    to->unwound = from->unwound;
    to->knows_inlining = from->knows_inlining;
    to->saved_by_line = from->saved_by_line;
    to->run = from->run;
    to->runs = from->runs ? g_ptr_array_ref(from->runs) : NULL;
    cv_warnings_add_all(to->warnings, from->warnings);
    return to;
}

static cv_profile *copy_sorted(const cv_profile *profile, const cv_metric *only, bool keeps_ids)
{
    g_autofree bool *kept_flat = g_new0(bool, profile->flat_count + 1);
    g_autofree bool *counted_flat = g_new0(bool, profile->flat_count + 1);
    g_autofree bool *kept_frames = g_new0(bool, profile->frame_count + 1);
    g_autofree bool *used_locations = g_new0(bool, profile->location_count + 1);
    copying c = {.from = profile,
                 .to = copy_description(profile),
                 .metrics = only ? &only : (const cv_metric *const *)profile->metrics,
                 .metric_count = only ? 1 : profile->metric_count,
                 .kept_flat = kept_flat,
                 .counted_flat = counted_flat,
                 .kept_frames = kept_frames,
                 .used_locations = used_locations,
                 .map = cv_id_map_create(profile)};
    choose_frames(&c);
    choose_flat(&c);
    if (keeps_ids) {
        cv_copy_places(c.to, profile, &c.map);
    } else {
        copy_functions(&c);
        copy_locations(&c);
    }
    copy_threads(&c);
    copy_flat(&c);
    copy_edges(&c);
    copy_frames(&c);
    for (cv_id m = 0; m < c.metric_count; m++)
        cv_copy_costs(c.to, cv_profile_add_metric_like(c.to, c.metrics[m]), profile, c.metrics[m],
                      &c.map);
    c.to->default_metric = only ? 0 : profile->default_metric;
    cv_id_map_finish(&c.map);
    return c.to;
}

cv_profile *cv_profile_copy_sorted(const cv_profile *profile, const cv_metric *only)
{
    return copy_sorted(profile, only, false);
}

cv_profile *cv_profile_copy_sorted_facts(const cv_profile *profile)
{
    return copy_sorted(profile, NULL, true);
}
