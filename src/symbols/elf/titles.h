/* What tells each function of an executable from the others: its name, file and ordinal. */
#ifndef CALLVIZ_SYMBOLS_TITLES_H
#define CALLVIZ_SYMBOLS_TITLES_H

#include "source_lines.h"
#include "table.h"

typedef struct {
    cv_text name;         /* demangled, and followed by a NUL */
    cv_position position; /* valid once `located` */
    uint32_t ordinal;
    cv_id namesake; /* the next in a ring of the functions with this name */
    bool located, demangled;
} cv_title;

typedef struct {
    const cv_symbol_table *table;
    cv_source_lines *lines;
    cv_title *titles; /* one for each symbol, made at first use */
} cv_titles;

void cv_titles_finish(cv_titles *titles);

/* The title of a symbol that is no .cold part. It is already located if its name is not unique. */
const cv_title *cv_titles_get(cv_titles *titles, cv_id symbol);
cv_position cv_titles_locate(cv_titles *titles, cv_id symbol);

#endif
