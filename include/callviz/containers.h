/* Hash indexes, growing arrays and pools of strings. */
#ifndef CALLVIZ_CONTAINERS_H
#define CALLVIZ_CONTAINERS_H

#include "callviz/base.h"

/* Tunes malloc for a process that is about to fill many large arrays. */
void cv_prepare_heap(void);

/* A hash index over ids whose keys live in the caller's own array. */
typedef struct {
    uint32_t hash;
    cv_id id;
} cv_index_slot;

typedef struct {
    cv_index_slot *slots;
    uint32_t mask, count;
} cv_index;

typedef struct {
    uint32_t hash, slot;
} cv_index_search;

/* Usage, on a zeroed index:
 *     cv_index_search search = cv_index_start(&index, hash);
 *     for (cv_id id; (id = cv_index_next(&index, &search)) != CV_NONE;)
 *         if (key of id is the one wanted)
 *             return id;
 *     cv_index_insert(&index, &search, new_id); */
void cv_index_grow(cv_index *index);
/* Makes room for that many ids in all. */
void cv_index_reserve(cv_index *index, uint32_t count);
void cv_index_finish(cv_index *index);
uint32_t cv_hash_text(cv_text text);

static inline uint32_t cv_hash_numbers(uint64_t a, uint64_t b)
{
    uint64_t mixed = (a * 0x9E3779B97F4A7C15U) ^ (b * 0xC2B2AE3D27D4EB4FU);
    return (uint32_t)(((mixed ^ (mixed >> 32)) * 0xD6E8FEB86659FD93U) >> 32);
}

static inline cv_index_search cv_index_start(cv_index *index, uint32_t hash)
{
    if (index->count >= index->mask / 2)
        cv_index_grow(index);
    return (cv_index_search){hash, hash & index->mask};
}

static inline cv_id cv_index_next(const cv_index *index, cv_index_search *search)
{
    for (;;) {
        cv_index_slot slot = index->slots[search->slot];
        if (slot.id == CV_NONE)
            return CV_NONE;
        search->slot = (search->slot + 1) & index->mask;
        if (slot.hash == search->hash)
            return slot.id;
    }
}

/* Valid only straight after `cv_index_next` gave CV_NONE. */
static inline void cv_index_insert(cv_index *index, const cv_index_search *search, cv_id id)
{
    index->slots[search->slot] = (cv_index_slot){search->hash, id};
    index->count++;
}

/* For an id whose key is known not to be there. */
static inline void cv_index_add(cv_index *index, uint32_t hash, cv_id id)
{
    cv_index_search search = cv_index_start(index, hash);
    while (cv_index_next(index, &search) != CV_NONE)
        continue;
    cv_index_insert(index, &search, id);
}

/* Returns `array`, moved if need be, with room for element number `count`. Capacity is implied:
 * use this only on arrays that grow one element at a time from NULL. */
static inline void *cv_array_grow(void *array, size_t count, size_t element_size)
{
    if (count == 0)
        return g_realloc_n(array, 16, element_size);
    if (count >= 16 && (count & (count - 1)) == 0)
        return g_realloc_n(array, count * 2, element_size);
    return array;
}

/* The same for an array whose `capacity` is kept, and so can be set ahead: each move leaves a hole
 * in the heap, and fresh memory is slow to touch. Makes room for `count` elements in all. */
static inline void *cv_array_reserve(void *array, size_t *capacity, size_t count,
                                     size_t element_size)
{
    if (count <= *capacity)
        return array;
    *capacity = MAX(count, 2 * *capacity);
    return g_realloc_n(array, *capacity, element_size);
}

/* `count` ids, all CV_NONE, and one to spare; for g_free. */
static inline cv_id *cv_ids_create(size_t count)
{
    return memset(g_new(cv_id, count + 1), 0xFF, (count + 1) * sizeof(cv_id));
}

/* An item of some table, `id`, with the numbers that it is sorted by. */
typedef struct {
    cv_id keys[3];
    cv_id id;
} cv_sort_item;

void cv_sort_items(cv_sort_item *items, uint32_t count);

/* `items[i]` is frame i, whose first key is its parent. Returns the frames depth first, with
 * siblings in order of their other keys, for g_free. It shuffles `items`. */
cv_id *cv_sort_tree(cv_sort_item *items, uint32_t count);

/* Where each id stands in `order`, or CV_NONE; ids are under `id_count`. For g_free. */
cv_id *cv_places_in(const cv_id *order, uint32_t count, uint32_t id_count);

/* Holds one copy of each string, so that equal strings have equal addresses. */
typedef struct cv_string_pool cv_string_pool;

cv_string_pool *cv_string_pool_create(void);
void cv_string_pool_destroy(cv_string_pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cv_string_pool, cv_string_pool_destroy)
/* Makes room for that many strings in all. */
void cv_string_pool_reserve(cv_string_pool *pool, uint32_t count);
/* The pool's copy of `text`, repaired to UTF-8; NULL for empty text. */
const char *cv_string_pool_intern(cv_string_pool *pool, cv_text text);

#endif
