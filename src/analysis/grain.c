/* Which node of a graph each of the profile's locations belongs to. */
#include "analysis/graph.h"

typedef struct {
    cv_node_map *map;
    cv_index index;
} line_nodes;

/* A line is known by its function's name and module, its own file, and its number. */
static cv_id add_line(line_nodes *lines, cv_id function, const char *file, uint32_t line)
{
    cv_node_map *map = lines->map;
    cv_function key = map->functions[function];
    if (line == 0 || (key.flags & CV_FUNCTION_LINE))
        return function;
    key.file = file;
    key.line = key.ordinal = line;
    key.flags |= CV_FUNCTION_LINE;
    cv_index_search search =
        cv_index_start(&lines->index, cv_hash_numbers((uintptr_t)key.name,
                                                      (uintptr_t)file + ((uint64_t)line << 40)));
    for (cv_id id; (id = cv_index_next(&lines->index, &search)) != CV_NONE;) {
        const cv_function *known = &map->functions[id];
        if (known->name == key.name && known->module == key.module && known->file == file &&
            known->line == line)
            return id;
    }
    map->functions[map->count] = key;
    cv_index_insert(&lines->index, &search, map->count);
    return map->count++;
}

static void add_lines(cv_node_map *map, const cv_profile *profile, bool inlined)
{
    line_nodes lines = {map, {0}};
    bool is_of_lines = false; /* a graph by line was saved without its locations */
    map->of_location = g_new(cv_id, profile->location_count + 1);
    map->entries = g_new(cv_id, profile->function_count + 1);
    for (cv_id l = 0; l < profile->location_count; l++) {
        const cv_location *location = &profile->locations[l];
        is_of_lines |=
            location->line && (profile->functions[location->host].flags & CV_FUNCTION_LINE);
        map->of_location[l] = add_line(&lines, inlined ? location->function : location->host,
                                       location->file, location->line);
    }
    for (cv_id f = 0; f < profile->function_count; f++) {
        const cv_function *function = &profile->functions[f];
        bool has_first_line = profile->format.calls_enter_first_line && !is_of_lines;
        map->entries[f] = add_line(&lines, f, function->file, has_first_line ? function->line : 0);
    }
    cv_index_finish(&lines.index);
}

cv_node_map *cv_node_map_create(const cv_profile *profile, cv_grain grain)
{
    cv_node_map *map = g_rc_box_new0(cv_node_map);
    size_t lines = grain.lines ? (size_t)profile->location_count + profile->function_count : 0;
    map->functions = g_new(cv_function, profile->function_count + lines + CV_SPARE_NODES);
    for (; map->count < profile->function_count; map->count++)
        map->functions[map->count] = profile->functions[map->count];
    map->is_split = g_new0(bool, profile->function_count + 1);
    for (cv_id l = 0; l < profile->location_count; l++)
        map->is_split[profile->locations[l].host] |=
            profile->locations[l].line || profile->locations[l].depth > 1;
    if (grain.lines)
        add_lines(map, profile, grain.inlined);
    /* The ordinal keeps them apart from any real function of that name. */
    map->functions[map->count++] = (cv_function){
        .name = "kernel", .ordinal = CV_NONE, .flags = CV_FUNCTION_GROUP | CV_FUNCTION_KERNEL};
    map->functions[map->count++] =
        (cv_function){.name = "caller unknown", .ordinal = CV_NONE, .flags = CV_FUNCTION_GROUP};
    return map;
}

void cv_graph_add_nodes(cv_graph *graph, const cv_function *functions, uint32_t count)
{
    cv_node_map *map = graph->map;
    uint32_t first = map->count - CV_SPARE_NODES;
    graph->node_count = map->count += count;
    graph->functions = map->functions = g_renew(cv_function, map->functions, map->count);
    memmove(map->functions + first + count, map->functions + first,
            CV_SPARE_NODES * sizeof(cv_function));
    graph->nodes = g_renew(cv_node, graph->nodes, map->count);
    for (cv_id f = first; f < map->count; f++) {
        graph->nodes[f] = (cv_node){.calls = CV_UNKNOWN, .cycle = CV_NONE};
        map->functions[f] = f < first + count ? functions[f - first] : map->functions[f];
    }
}

static void clear_map(void *data)
{
    cv_node_map *map = data;
    g_free(map->functions);
    g_free(map->of_location);
    g_free(map->entries);
    g_free(map->is_split);
}

void cv_node_map_release(cv_node_map *map)
{
    g_rc_box_release_full(map, clear_map);
}

/* gcc splits a function in two, and may then inline the rest into the head, as if it were called
 * from its heading. That is no recursion. */
static bool rejoins_itself(const cv_graph *graph, cv_step outer, cv_step inner)
{
    return outer.function == inner.function && !graph->grain.lines &&
           graph->profile->locations[outer.location].line - 1 <
               graph->functions[outer.function].line;
}

size_t cv_graph_frame_steps(const cv_graph *graph, cv_id location, cv_step *steps)
{
    const cv_location *all = graph->profile->locations;
    const cv_id *lines = graph->map->of_location;
    size_t depth = graph->grain.inlined ? all[location].depth : 1, count = 1;
    for (size_t i = depth; i-- > 0; location = all[location].inlined_into) {
        cv_id function = graph->grain.inlined ? all[location].function : all[location].host;
        steps[i] = (cv_step){lines ? lines[location] : function, location, i > 0};
    }
    for (size_t i = 1; i < depth; i++)
        if (rejoins_itself(graph, steps[count - 1], steps[i]))
            steps[count - 1].location = steps[i].location;
        else
            steps[count++] = steps[i];
    return count;
}

size_t cv_graph_flat_steps(const cv_graph *graph, cv_id location, cv_step *steps)
{
    const cv_profile *profile = graph->profile;
    cv_id entry = cv_graph_entry_at(graph, location);
    cv_id whole = profile->functions[profile->locations[location].host].location;
    if (location == whole) {
        steps[0] = (cv_step){entry, location, false};
        return 1;
    }
    /* Lines hang from their function, so that calls have somewhere to arrive. */
    bool hangs = graph->grain.lines && profile->edge_count && !profile->frame_count;
    steps[0] = (cv_step){entry, whole, false};
    return hangs + cv_graph_frame_steps(graph, location, steps + hangs);
}
