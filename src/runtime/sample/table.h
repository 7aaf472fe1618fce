/* Memory that can grow inside a signal handler. A forked child does not inherit it. */
#ifndef CALLVIZ_RUNTIME_SAMPLE_TABLE_H
#define CALLVIZ_RUNTIME_SAMPLE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    void *start;
    size_t size;
} cv_pages;

/* A frame of the call tree, or the count of the stack that ends in one. */
typedef struct {
    uint64_t address;
    uint32_t frame;      /* a frame's parent, or a stack's innermost */
    uint32_t owner : 31; /* a frame's module, or a stack's thread */
    uint32_t has_gap : 1;
} cv_table_key;

typedef struct {
    cv_table_key key;
    uint64_t weight, samples;
} cv_table_row;

/* A hash table whose rows are numbered from 1, in the order in which they came. */
typedef struct {
    cv_pages rows, slots;
    uint32_t count;
} cv_table;

#pragma GCC visibility push(hidden)

/* Makes room for `size` bytes, which may move them. New ones are zero. */
bool cv_pages_reserve(cv_pages *pages, size_t size);

/* The row's number, or 0. */
uint32_t cv_table_find(const cv_table *table, cv_table_key key);
/* The same, but adds the row if there is memory. */
uint32_t cv_table_intern(cv_table *table, cv_table_key key);

static inline cv_table_row *cv_table_at(const cv_table *table, uint32_t number)
{
    return (cv_table_row *)table->rows.start + (number - 1);
}

#pragma GCC visibility pop

#endif
