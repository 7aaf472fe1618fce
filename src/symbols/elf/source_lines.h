/* From an address to a file and line, by DWARF. Nothing is read before it is needed. */
#ifndef CALLVIZ_SYMBOLS_SOURCE_LINES_H
#define CALLVIZ_SYMBOLS_SOURCE_LINES_H

#include "elf_file.h"

typedef struct cv_source_lines cv_source_lines;

typedef struct {
    const char *file; /* NULL when unknown; it lasts as long as the cv_source_lines */
    uint32_t line;
} cv_position;

/* Borrows `file`. */
cv_source_lines *cv_source_lines_create(const cv_elf_file *file);
void cv_source_lines_destroy(cv_source_lines *lines);

/* Where the instruction at `address` comes from, which may be an inlined function. */
cv_position cv_source_of_code(cv_source_lines *lines, uint64_t address);
/* Where the function that starts at `address` is defined. */
cv_position cv_source_of_function(cv_source_lines *lines, uint64_t address);

#endif
