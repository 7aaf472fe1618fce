#include "runtime/sample/table.h"
#include "runtime/core/system.h"

#include <string.h>
#include <sys/mman.h>

enum { FIRST_SIZE = 4096 };

bool cv_pages_reserve(cv_pages *pages, size_t size)
{
    if (size <= pages->size)
        return true;
    size_t larger = FIRST_SIZE;
    while (larger < size)
        larger *= 2;
    void *start = pages->start ? mremap(pages->start, pages->size, larger, MREMAP_MAYMOVE)
                               : cv_runtime_map(larger);
    if (!start || start == MAP_FAILED)
        return false;
    madvise(start, larger, MADV_DONTFORK);
    *pages = (cv_pages){start, larger};
    return true;
}

/* The slot that holds the key's row, or else the empty one that would. */
static uint32_t *find_slot(const cv_table *table, const cv_table_key *key)
{
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15U;
    uint64_t link = (uint64_t)key->frame << 32 | key->owner;
    uint64_t hash = (key->address * golden_ratio + link) * golden_ratio;
    uint32_t *slots = table->slots.start;
    for (size_t mask = table->slots.size / sizeof *slots - 1, at = (size_t)(hash >> 36);; at++) {
        uint32_t *slot = &slots[at & mask];
        if (!*slot || memcmp(&cv_table_at(table, *slot)->key, key, sizeof *key) == 0)
            return slot;
    }
}

uint32_t cv_table_find(const cv_table *table, cv_table_key key)
{
    return table->count ? *find_slot(table, &key) : 0;
}

/* Keeps at least half of the slots empty. */
static bool make_room(cv_table *table)
{
    size_t count = (size_t)table->count + 1, old_size = table->slots.size;
    if (!cv_pages_reserve(&table->rows, count * sizeof(cv_table_row)) ||
        !cv_pages_reserve(&table->slots, 2 * count * sizeof(uint32_t)))
        return false;
    if (table->slots.size != old_size) {
        memset(table->slots.start, 0, old_size);
        for (uint32_t number = 1; number <= table->count; number++)
            *find_slot(table, &cv_table_at(table, number)->key) = number;
    }
    return true;
}

uint32_t cv_table_intern(cv_table *table, cv_table_key key)
{
    uint32_t number = cv_table_find(table, key);
    if (number || !make_room(table))
        return number;
    cv_table_at(table, table->count + 1)->key = key;
    *find_slot(table, &key) = table->count + 1;
    return ++table->count;
}
