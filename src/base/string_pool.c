#include "callviz/containers.h"

struct cv_string_pool {
    GStringChunk *storage;
    cv_text *strings;
    uint32_t count;
    size_t capacity;
    cv_index index;
};

cv_string_pool *cv_string_pool_create(void)
{
    cv_string_pool *pool = g_new0(cv_string_pool, 1);
    pool->storage = g_string_chunk_new(65536);
    return pool;
}

void cv_string_pool_destroy(cv_string_pool *pool)
{
    g_string_chunk_free(pool->storage);
    cv_index_finish(&pool->index);
    g_free(pool->strings);
    g_free(pool);
}

void cv_string_pool_reserve(cv_string_pool *pool, uint32_t count)
{
    pool->strings = cv_array_reserve(pool->strings, &pool->capacity, count, sizeof(cv_text));
    cv_index_reserve(&pool->index, count);
}

static const char *find_or_store(cv_string_pool *pool, cv_text text, bool is_valid)
{
    cv_index *index = &pool->index;
    cv_index_search search = cv_index_start(index, cv_hash_text(text));
    for (cv_id id; (id = cv_index_next(index, &search)) != CV_NONE;) {
        cv_text known = pool->strings[id];
        if (known.length == text.length && memcmp(known.start, text.start, text.length) == 0)
            return known.start;
    }
    if (!is_valid && !g_utf8_validate_len(text.start, text.length, NULL))
        return NULL;
    const char *copy = g_string_chunk_insert_len(pool->storage, text.start, (gssize)text.length);
    pool->strings =
        cv_array_reserve(pool->strings, &pool->capacity, pool->count + 1, sizeof(cv_text));
    pool->strings[pool->count] = (cv_text){copy, text.length};
    cv_index_insert(index, &search, pool->count++);
    return copy;
}

const char *cv_string_pool_intern(cv_string_pool *pool, cv_text text)
{
    if (text.length == 0)
        return NULL;
    const char *stored = find_or_store(pool, text, false);
    if (stored)
        return stored;
    g_autofree char *repaired = g_utf8_make_valid(text.start, (gssize)text.length);
    return find_or_store(pool, cv_text_of(repaired), true);
}
