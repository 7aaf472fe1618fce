/* The copy of /proc/self/maps that ends a gperftools profile, and the naming of addresses by it. */
#ifndef CALLVIZ_READERS_GPERFTOOLS_MEMORY_MAP_H
#define CALLVIZ_READERS_GPERFTOOLS_MEMORY_MAP_H

#include "readers/reader.h"

typedef struct cv_memory_map cv_memory_map;

cv_memory_map *cv_memory_map_create(cv_reading *reading, cv_text text);
void cv_memory_map_destroy(cv_memory_map *map);

/* First, for every stack: moves its return addresses back into their calls, and notes whether the
 * files have calls there. All but perhaps the first, which is the innermost, are such addresses. */
void cv_memory_map_check(cv_memory_map *map, uint64_t *addresses, size_t count,
                         bool starts_at_instruction);

/* Then: the location of one of those addresses. A file of another build names none. */
cv_id cv_memory_map_locate(cv_memory_map *map, uint64_t address);

/* Afterwards: warns of a map that is cut short, and of files that are not the ones that ran. */
void cv_memory_map_warn(const cv_memory_map *map);

#endif
