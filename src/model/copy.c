/* Copying items from one profile to another. */
#include "model/lookup.h"

cv_id_map cv_id_map_create(const cv_profile *from)
{
    return (cv_id_map){cv_ids_create(from->function_count), cv_ids_create(from->location_count),
                       cv_ids_create(from->thread_count),   cv_ids_create(from->flat_count),
                       cv_ids_create(from->edge_count),     cv_ids_create(from->frame_count)};
}

void cv_id_map_finish(cv_id_map *map)
{
    g_free(map->functions);
    g_free(map->locations);
    g_free(map->threads);
    g_free(map->flat);
    g_free(map->edges);
    g_free(map->frames);
}

void cv_copy_function(cv_profile *into, const cv_profile *from, cv_id_map *map, cv_id id)
{
    cv_function_text text = cv_function_text_of(&from->functions[id]);
    map->functions[id] = cv_profile_add_function(into, &text);
}

void cv_copy_location(cv_profile *into, const cv_profile *from, cv_id_map *map, cv_id id)
{
    const cv_location *location = &from->locations[id];
    cv_id function = map->functions[location->function];
    /* Most lines are in their function's own file, which spares a look-up. */
    const char *file = location->file == from->functions[location->function].file
                           ? into->functions[function].file
                           : cv_profile_intern(into, cv_text_of(location->file));
    map->locations[id] = cv_profile_add_location(into, function, file, location->line,
                                                 cv_mapped(map->locations, location->inlined_into));
}

void cv_copy_places(cv_profile *into, const cv_profile *from, cv_id_map *map)
{
    for (cv_id i = 0; i < from->function_count; i++)
        cv_copy_function(into, from, map, i);
    for (cv_id i = 0; i < from->location_count; i++)
        cv_copy_location(into, from, map, i);
}

void cv_copy_thread(cv_profile *into, const cv_profile *from, cv_id_map *map, cv_id id)
{
    map->threads[id] =
        cv_profile_add_thread(into, cv_text_of(from->threads[id].name), from->threads[id].id);
}

void cv_copy_flat(cv_profile *into, const cv_profile *from, cv_id_map *map, cv_id id)
{
    const cv_flat_entry *entry = &from->flat[id];
    map->flat[id] = cv_profile_add_flat(into, cv_mapped(map->threads, entry->thread),
                                        map->locations[entry->location], entry->calls);
}

void cv_copy_edge(cv_profile *into, const cv_profile *from, cv_id_map *map, cv_id id)
{
    const cv_profile_edge *edge = &from->edges[id];
    map->edges[id] = cv_profile_add_edge(into, cv_mapped(map->threads, edge->thread),
                                         map->locations[edge->caller], map->locations[edge->callee],
                                         edge->count);
}

void cv_copy_frame(cv_profile *into, const cv_profile *from, cv_id_map *map, cv_id id)
{
    const cv_profile_frame *frame = &from->frames[id];
    map->frames[id] = cv_profile_add_frame(into, cv_mapped(map->threads, frame->thread),
                                           cv_mapped(map->frames, frame->parent),
                                           map->locations[frame->location], frame->calls);
}

static void copy_column(cv_profile *into, cv_column *sum, const cv_column *column, const cv_id *map,
                        uint32_t count)
{
    for (cv_id i = 0; i < MIN(count, column->length); i++)
        if (map[i] != CV_NONE)
            cv_profile_add_cost(into, sum, map[i], column->values[i]);
}

void cv_copy_costs(cv_profile *into, cv_metric *sum, const cv_profile *from,
                   const cv_metric *metric, const cv_id_map *map)
{
    copy_column(into, &sum->flat_self, &metric->flat_self, map->flat, from->flat_count);
    copy_column(into, &sum->flat_samples, &metric->flat_samples, map->flat, from->flat_count);
    copy_column(into, &sum->flat_total, &metric->flat_total, map->flat, from->flat_count);
    copy_column(into, &sum->edge_total, &metric->edge_total, map->edges, from->edge_count);
    copy_column(into, &sum->frame_self, &metric->frame_self, map->frames, from->frame_count);
    copy_column(into, &sum->frame_samples, &metric->frame_samples, map->frames, from->frame_count);
}
