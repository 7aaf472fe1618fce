/* One walk over a unit's entries, which finds what encloses what, and where inlined code lies. */
#include "symbols/dwarf/units.h"

typedef struct {
    Dwarf_Die entry;
    cv_id scope; /* the one around it */
} visit;

static bool is_scope(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
           tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
           tag == DW_TAG_class_type || tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

static bool is_block(int tag)
{
    return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

/* Returns false for a function that the linker discarded, whose addresses mean nothing. */
static bool note_copy(cv_dwarf *dwarf, Dwarf_Die *function)
{
    Dwarf_Addr base, start, end;
    if (dwarf_ranges(function, 0, &base, &start, &end) <= 0)
        return true;
    if (start < dwarf->lowest)
        return false;
    Dwarf_Die origin;
    if (cv_entry_follow(function, DW_AT_abstract_origin, &origin) &&
        !g_hash_table_contains(dwarf->copies, origin.addr))
        g_hash_table_insert(dwarf->copies, origin.addr, GSIZE_TO_POINTER(start));
    return true;
}

/* Returns whether its children matter. `at->scope` becomes the scope around them. */
static bool enter(cv_dwarf *dwarf, cv_unit *unit, visit *at)
{
    int tag = dwarf_tag(&at->entry);
    if (!is_scope(tag))
        return is_block(tag);
    cv_id id = unit->scope_count++;
    unit->scopes = cv_array_grow(unit->scopes, id, sizeof(cv_scope));
    unit->scopes[id] = (cv_scope){.entry = at->entry.addr, .parent = at->scope, .tag = tag};
    at->scope = id;
    if (tag == DW_TAG_inlined_subroutine)
        cv_ranges_add(dwarf, unit->ranges, &at->entry, id);
    if (tag == DW_TAG_subprogram)
        return !dwarf_hasattr(&at->entry, DW_AT_declaration) && note_copy(dwarf, &at->entry);
    return tag != DW_TAG_enumeration_type;
}

void cv_unit_read_scopes(cv_dwarf *dwarf, cv_unit *unit)
{
    if (unit->ranges)
        return;
    unit->ranges = g_array_new(false, false, sizeof(cv_range));
    visit path[CV_MAX_INLINE_DEPTH / 4] = {{.scope = CV_NONE}};
    size_t depth = 0;
    const void *last = unit->entries.addr;
    int result = dwarf_child(&unit->entries, &path[0].entry);
    while (result == 0 || (result > 0 && depth > 0)) {
        if (result > 0) {
            depth--;
        } else if (path[depth].entry.addr <= last) {
            result = -1; /* a sibling that points backwards would have us walk for ever */
            break;
        } else {
            visit inner = path[depth];
            last = inner.entry.addr;
            if (enter(dwarf, unit, &inner) && depth + 1 < G_N_ELEMENTS(path) &&
                dwarf_child(&inner.entry, &inner.entry) == 0) {
                path[++depth] = inner;
                continue;
            }
        }
        result = dwarf_siblingof(&path[depth].entry, &path[depth].entry);
    }
    dwarf->met_damage |= result < 0;
    cv_ranges_sort(unit->ranges);
}

static int compare_to_scope(const void *entry, const void *scope)
{
    const void *other = ((const cv_scope *)scope)->entry;
    return (entry > other) - (entry < other);
}

cv_id cv_unit_find_scope(cv_dwarf *dwarf, cv_unit *unit, const Dwarf_Die *entry)
{
    cv_unit_read_scopes(dwarf, unit);
    const cv_scope *found = unit->scopes ? bsearch(entry->addr, unit->scopes, unit->scope_count,
                                                   sizeof *found, compare_to_scope)
                                         : NULL;
    return found ? (cv_id)(found - unit->scopes) : CV_NONE;
}
