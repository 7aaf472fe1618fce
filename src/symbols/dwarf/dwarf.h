/* Lines and inlined functions by address. A compilation unit is read when it is first needed. */
#ifndef CALLVIZ_SYMBOLS_DWARF_H
#define CALLVIZ_SYMBOLS_DWARF_H

#include "symbols/elf/elf_file.h"

typedef struct cv_dwarf cv_dwarf;

typedef struct {
    const char *file; /* NULL when unknown; it lasts as long as the cv_dwarf */
    uint32_t line;
} cv_position;

/* A function that was inlined somewhere. */
typedef struct {
    char *name; /* mangled, where the compiler recorded that */
    cv_position declared;
    uint64_t copy;                      /* an address in its out-of-line copy, or 0 */
    const cv_source_function *function; /* for the caller to fill in */
} cv_inlined_function;

typedef struct {
    cv_inlined_function *callee;
    cv_position position; /* of the call, in the function around it */
} cv_inlined_call;

/* Borrows `file`. */
cv_dwarf *cv_dwarf_create(const cv_elf_file *file);
void cv_dwarf_destroy(cv_dwarf *dwarf);
bool cv_dwarf_met_damage(const cv_dwarf *dwarf);

/* Where the instruction at `address` comes from, which may be an inlined function. */
cv_position cv_dwarf_position_of_code(cv_dwarf *dwarf, uint64_t address);
/* Where the function that starts at `address` is defined. */
cv_position cv_dwarf_position_of_function(cv_dwarf *dwarf, uint64_t address);
/* Appends a cv_inlined_call for each that the instruction is inside, innermost first. */
void cv_dwarf_list_inlined(cv_dwarf *dwarf, uint64_t address, GArray *calls);
cv_source_match cv_dwarf_match_source(cv_dwarf *dwarf, const char *path, const uint8_t *md5);

#endif
