#include "readers/text_cache.h"

enum { CAPACITY = 8 << 20, MAX_ENTRIES = 100000 };

/* The text follows it, unaligned. */
typedef struct {
    uint32_t length;
    cv_id id;
} entry_header;

static cv_id search_for(cv_text_cache *cache, cv_text text, cv_index_search *search)
{
    *search = cv_index_start(&cache->index, cv_hash_text(text));
    for (cv_id offset; (offset = cv_index_next(&cache->index, search)) != CV_NONE;) {
        entry_header header;
        memcpy(&header, cache->entries + offset, sizeof header);
        if (header.length == text.length &&
            memcmp(cache->entries + offset + sizeof header, text.start, text.length) == 0)
            return header.id;
    }
    return CV_NONE;
}

cv_id cv_text_cache_find(cv_text_cache *cache, cv_text text)
{
    cv_index_search search;
    return search_for(cache, text, &search);
}

void cv_text_cache_add(cv_text_cache *cache, cv_text text, cv_id id)
{
    size_t size = sizeof(entry_header) + text.length;
    if (size > CAPACITY || id == CV_NONE)
        return;
    if (cache->used + size > CAPACITY || cache->index.count == MAX_ENTRIES)
        cv_text_cache_finish(cache);
    if (cache->used + size > cache->room) {
        cache->room = (uint32_t)MIN(2 * (cache->used + size) + 4096, CAPACITY);
        cache->entries = g_realloc(cache->entries, cache->room);
    }

    cv_index_search search;
    if (search_for(cache, text, &search) != CV_NONE)
        return;
    entry_header header = {(uint32_t)text.length, id};
    memcpy(cache->entries + cache->used, &header, sizeof header);
    memcpy(cache->entries + cache->used + sizeof header, text.start, text.length);
    cv_index_insert(&cache->index, &search, cache->used);
    cache->used += (uint32_t)size;
}

void cv_text_cache_finish(cv_text_cache *cache)
{
    cv_index_finish(&cache->index);
    g_free(cache->entries);
    *cache = (cv_text_cache){0};
}
