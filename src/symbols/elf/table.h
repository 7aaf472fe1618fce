/* The functions of an ELF file: one name for each stretch of code. */
#ifndef CALLVIZ_SYMBOLS_TABLE_H
#define CALLVIZ_SYMBOLS_TABLE_H

#include "elf_file.h"

typedef struct {
    cv_symbol *symbols; /* in order of address */
    cv_id *wholes;      /* for a .cold part, its function; for any other, itself */
    const char **units; /* for a static function, the source file that the table names; or NULL */
    uint32_t count;
    /* For each run of 2^`shift` bytes from the first symbol on, the last symbol to start at or
     * before it. This leaves a look-up only a few symbols to search. */
    cv_id *buckets;
    unsigned shift;
    GStringChunk *stub_names;
} cv_symbol_table;

/* Reads `section` of `names`, which is `program` or its debug file. `section` may be NULL. */
void cv_symbol_table_init(cv_symbol_table *table, const cv_elf_file *program,
                          const cv_elf_file *names, const cv_section *section);
void cv_symbol_table_finish(cv_symbol_table *table);

const cv_symbol *cv_symbol_table_find(const cv_symbol_table *table, uint64_t address);

#endif
