#include "callviz/containers.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint32_t cv_hash_text(cv_text text)
{
    return text.length ? (uint32_t)XXH3_64bits(text.start, text.length) : 0;
}

static void resize(cv_index *index, size_t size)
{
    size_t old_size = index->slots ? (size_t)index->mask + 1 : 0;
    uint32_t mask = (uint32_t)(size - 1);
    cv_index_slot *slots = g_new(cv_index_slot, size);
    memset(slots, 0xFF, size * sizeof *slots);
    for (size_t i = 0; i < old_size; i++) {
        if (index->slots[i].id == CV_NONE)
            continue;
        uint32_t slot = index->slots[i].hash & mask;
        while (slots[slot].id != CV_NONE)
            slot = (slot + 1) & mask;
        slots[slot] = index->slots[i];
    }
    g_free(index->slots);
    index->slots = slots;
    index->mask = mask;
}

void cv_index_grow(cv_index *index)
{
    size_t size = index->slots ? (size_t)index->mask + 1 : 16;
    resize(index, size * (size < 65536 ? 4 : 2));
}

void cv_index_reserve(cv_index *index, uint32_t count)
{
    if (count >= index->mask / 2)
        resize(index, (size_t)2 << g_bit_storage(count + 32));
}

void cv_index_finish(cv_index *index)
{
    g_free(index->slots);
    *index = (cv_index){0};
}
