/* The names that a JIT compiler leaves for profilers, in /tmp/perf-PID.map. */
#ifndef CALLVIZ_READERS_JIT_MAP_H
#define CALLVIZ_READERS_JIT_MAP_H

#include "callviz/input.h"

typedef struct cv_jit_map cv_jit_map;

/* It is empty if the process left no such file, or another user did. */
cv_jit_map *cv_jit_map_open(uint64_t process);
void cv_jit_map_destroy(cv_jit_map *map);
/* Empty if no function holds the address. */
cv_text cv_jit_map_find(const cv_jit_map *map, uint64_t address);

#endif
