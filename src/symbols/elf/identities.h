/* What tells each function of an executable from the others: its name, file and ordinal. */
#ifndef CALLVIZ_SYMBOLS_IDENTITIES_H
#define CALLVIZ_SYMBOLS_IDENTITIES_H

#include "source_lines.h"
#include "table.h"

typedef struct {
    cv_text name;         /* demangled, and followed by a NUL */
    cv_position position; /* valid once `located` */
    uint32_t ordinal;
    cv_id namesake; /* the next in a ring of the functions with this name */
    bool located, demangled;
} cv_identity;

typedef struct {
    const cv_symbol_table *table;
    cv_source_lines *lines;
    cv_identity *identities; /* one for each symbol, made at first use */
} cv_identities;

void cv_identities_finish(cv_identities *identities);

/* The identity of a symbol that is no .cold part. It is already located if its name is not unique.
 */
const cv_identity *cv_identities_get(cv_identities *identities, cv_id symbol);
cv_position cv_identities_locate(cv_identities *identities, cv_id symbol);

#endif
