/* What tells each function of an executable from the others: its name, file and ordinal. */
#ifndef CALLVIZ_SYMBOLS_IDENTITIES_H
#define CALLVIZ_SYMBOLS_IDENTITIES_H

#include "symbols/dwarf/dwarf.h"
#include "table.h"

typedef struct {
    cv_source_function function; /* only its name is valid until `located` */
    cv_id namesake;              /* the next in a ring of the functions with this name */
    bool located, demangled;
} cv_identity;

typedef struct {
    const cv_symbol_table *table;
    cv_dwarf *dwarf;
    cv_identity *of_symbols; /* one for each, made at first use */
    GPtrArray *of_inlined;   /* those that have no symbol */
} cv_identities;

void cv_identities_finish(cv_identities *identities);

const cv_source_function *cv_identity_of_symbol(cv_identities *identities, const cv_symbol *symbol);
/* That of its out-of-line copy, if it has one. */
const cv_source_function *cv_identity_of_inlined(cv_identities *identities,
                                                 cv_inlined_function *inlined);

#endif
