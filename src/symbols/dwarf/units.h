/* Compilation units, and what is kept of each. */
#ifndef CALLVIZ_SYMBOLS_DWARF_UNITS_H
#define CALLVIZ_SYMBOLS_DWARF_UNITS_H

#include "symbols/dwarf/dwarf.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* A namespace, a type, a function, or an inlined call. */
typedef struct {
    void *entry; /* where its entry starts; these ascend within a unit */
    cv_id parent;
    int tag;
    cv_inlined_call call; /* filled in at first need */
} cv_scope;

typedef struct {
    uint64_t start, end;
    cv_id owner;     /* a scope, or a unit */
    cv_id enclosing; /* the nearest earlier range that is still open at `start` */
} cv_range;

typedef struct {
    Dwarf_Die root;
    Dwarf_Die entries; /* the same, unless they were split off into a .dwo file */
    cv_scope *scopes;
    uint32_t scope_count;
    GArray *ranges; /* of inlined calls; NULL until the scopes are read */
    bool has_lines_read;
} cv_unit;

struct cv_dwarf {
    const cv_elf_file *file;
    Dwarf *handle;
    uint64_t lowest;      /* the linker leaves the code that it discards below this address */
    GPtrArray *units;     /* NULL before the first look-up */
    GArray *ranges;       /* of the units */
    GHashTable *by_entry; /* units, by the entry at their root */
    GHashTable *paths;    /* from libdw's string, by its address, to the full path */
    GHashTable *inlined;  /* cv_inlined_function, by its entry */
    GHashTable *copies;   /* by a function's abstract entry, an address in its out-of-line copy */
    bool met_damage;
};

cv_unit *cv_unit_at(cv_dwarf *dwarf, uint64_t address);
/* The unit that holds an entry. */
cv_unit *cv_unit_of(cv_dwarf *dwarf, Dwarf_Die *entry);
/* The full path of a file that the unit names. */
const char *cv_unit_path(cv_dwarf *dwarf, cv_unit *unit, const char *name);

/* Appends the entry's ranges of code. */
void cv_ranges_add(cv_dwarf *dwarf, GArray *ranges, Dwarf_Die *entry, cv_id owner);
void cv_ranges_sort(GArray *ranges);
/* The owner of the innermost range around `address`, or CV_NONE. */
cv_id cv_ranges_find(const GArray *ranges, uint64_t address);

/* Reads the unit's scopes, unless that is done already. */
void cv_unit_read_scopes(cv_dwarf *dwarf, cv_unit *unit);
/* The scope that the entry is, or CV_NONE. */
cv_id cv_unit_find_scope(cv_dwarf *dwarf, cv_unit *unit, const Dwarf_Die *entry);

static inline Dwarf_Die cv_scope_entry(const cv_unit *unit, cv_id scope)
{
    return (Dwarf_Die){.addr = unit->scopes[scope].entry, .cu = unit->entries.cu};
}

/* Follows a reference from one entry to another, which may be the same variable. */
static inline bool cv_entry_follow(Dwarf_Die *entry, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute attribute;
    Dwarf_Die found;
    if (!dwarf_formref_die(dwarf_attr(entry, name, &attribute), &found))
        return false;
    *target = found;
    return true;
}

#endif
