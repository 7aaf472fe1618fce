/* The builder's indexes, and the copying of facts from one profile to another. */
#ifndef CALLVIZ_MODEL_LOOKUP_H
#define CALLVIZ_MODEL_LOOKUP_H

#include "callviz/model.h"

/* The edges at one location, by their ids plus one. */
typedef struct {
    uint32_t first_out, last_in;
} cv_edge_span;

struct cv_profile_lookup {
    cv_string_pool *strings;
    cv_index function_index, location_index, thread_index, flat_index, edge_index, frame_index;
    size_t function_capacity, location_capacity, edge_capacity;
    cv_edge_span *spans; /* by location */
    uint32_t *claims;    /* by function: how many distinct ones have asked for its ordinal */
    GArray *last_stack;  /* its frames: neighbouring samples share most of them */
};

/* For each id in one profile, its id in another, or CV_NONE to leave it out. */
typedef struct {
    cv_id *functions, *locations, *threads, *flat, *edges, *frames;
} cv_id_map;

cv_id_map cv_id_map_create(const cv_profile *from);
void cv_id_map_finish(cv_id_map *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cv_id_map, cv_id_map_finish)

/* Each adds one item of `from`, and enters it in `map`, which must have what it refers to. */
void cv_copy_function(cv_profile *into, const cv_profile *from, cv_id_map *map, cv_id id);
void cv_copy_location(cv_profile *into, const cv_profile *from, cv_id_map *map, cv_id id);
void cv_copy_thread(cv_profile *into, const cv_profile *from, cv_id_map *map, cv_id id);
void cv_copy_flat(cv_profile *into, const cv_profile *from, cv_id_map *map, cv_id id);
void cv_copy_edge(cv_profile *into, const cv_profile *from, cv_id_map *map, cv_id id);
void cv_copy_frame(cv_profile *into, const cv_profile *from, cv_id_map *map, cv_id id);
/* All functions and locations. */
void cv_copy_places(cv_profile *into, const cv_profile *from, cv_id_map *map);
/* Adds the columns of `metric`, which is of `from`, to `sum`. */
void cv_copy_costs(cv_profile *into, cv_metric *sum, const cv_profile *from,
                   const cv_metric *metric, const cv_id_map *map);

/* Empties the columns without freeing them. */
static inline void cv_metric_forget_costs(cv_metric *metric)
{
    metric->flat_self = metric->flat_samples = metric->flat_total = metric->edge_total =
        metric->frame_self = metric->frame_samples = (cv_column){0};
}

static inline cv_id cv_mapped(const cv_id *map, cv_id id)
{
    return id == CV_NONE ? CV_NONE : map[id];
}

#endif
