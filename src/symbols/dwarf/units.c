#include "symbols/dwarf/units.h"

static void destroy_unit(void *data)
{
    cv_unit *unit = data;
    g_free(unit->scopes);
    g_clear_pointer(&unit->ranges, g_array_unref);
    g_free(unit);
}

static void destroy_inlined(void *function)
{
    g_free(((cv_inlined_function *)function)->name);
    g_free(function);
}

cv_dwarf *cv_dwarf_create(const cv_elf_file *file)
{
    cv_dwarf *dwarf = g_new0(cv_dwarf, 1);
    dwarf->file = file;
    dwarf->ranges = g_array_new(false, false, sizeof(cv_range));
    dwarf->by_entry = g_hash_table_new(NULL, NULL);
    dwarf->paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    dwarf->inlined = g_hash_table_new_full(NULL, NULL, NULL, destroy_inlined);
    dwarf->copies = g_hash_table_new(NULL, NULL);
    return dwarf;
}

void cv_dwarf_destroy(cv_dwarf *dwarf)
{
    dwarf_end(dwarf->handle);
    g_clear_pointer(&dwarf->units, g_ptr_array_unref);
    g_array_unref(dwarf->ranges);
    g_hash_table_unref(dwarf->by_entry);
    g_hash_table_unref(dwarf->paths);
    g_hash_table_unref(dwarf->inlined);
    g_hash_table_unref(dwarf->copies);
    g_free(dwarf);
}

bool cv_dwarf_met_damage(const cv_dwarf *dwarf)
{
    return dwarf->met_damage;
}

void cv_ranges_add(cv_dwarf *dwarf, GArray *ranges, Dwarf_Die *entry, cv_id owner)
{
    Dwarf_Addr base, start, end;
    ptrdiff_t next = 0;
    while ((next = dwarf_ranges(entry, next, &base, &start, &end)) > 0) {
        cv_range range = {start, end, owner, CV_NONE};
        if (start >= dwarf->lowest && start < end)
            g_array_append_val(ranges, range);
    }
    dwarf->met_damage |= next < 0;
}

/* Outer ranges come first. Of two equal ones, the later owner is the inner. */
static int compare_ranges(const void *left, const void *right)
{
    const cv_range *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end > b->end ? -1 : 1;
    return (a->owner > b->owner) - (a->owner < b->owner);
}

static cv_id nearest_open(const GArray *ranges, cv_id from, uint64_t address)
{
    while (from != CV_NONE && g_array_index(ranges, cv_range, from).end <= address)
        from = g_array_index(ranges, cv_range, from).enclosing;
    return from;
}

void cv_ranges_sort(GArray *ranges)
{
    g_array_sort(ranges, compare_ranges);
    for (cv_id i = 1; i < ranges->len; i++) {
        cv_range *range = &g_array_index(ranges, cv_range, i);
        range->enclosing = nearest_open(ranges, i - 1, range->start);
    }
}

cv_id cv_ranges_find(const GArray *ranges, uint64_t address)
{
    cv_id low = 0, high = ranges->len;
    while (low < high) {
        cv_id middle = low + (high - low) / 2;
        if (g_array_index(ranges, cv_range, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    cv_id found = nearest_open(ranges, low ? low - 1 : CV_NONE, address);
    return found == CV_NONE ? CV_NONE : g_array_index(ranges, cv_range, found).owner;
}

static cv_unit *add_unit(cv_dwarf *dwarf, Dwarf_Die root, Dwarf_Die entries)
{
    cv_unit *unit = g_new0(cv_unit, 1);
    unit->root = root;
    unit->entries = entries;
    g_ptr_array_add(dwarf->units, unit);
    g_hash_table_insert(dwarf->by_entry, entries.addr, unit);
    return unit;
}

static bool has_code_at_zero(const cv_elf_file *file)
{
    for (size_t i = 0; i < file->section_count; i++)
        if (cv_section_is_code(&file->sections[i]) && file->sections[i].header.sh_addr == 0)
            return true;
    return false;
}

/* libdw's own look-up needs .debug_aranges, which clang does not write. */
static void index_units(cv_dwarf *dwarf)
{
    dwarf->units = g_ptr_array_new_with_free_func(destroy_unit);
    if (!cv_elf_has_dwarf(dwarf->file))
        return;
    dwarf->handle = dwarf_begin_elf(dwarf->file->elf, DWARF_C_READ, NULL);
    dwarf->lowest = has_code_at_zero(dwarf->file) ? 0 : 2;
    Dwarf_CU *cursor = NULL;
    Dwarf_Die root, split;
    uint8_t kind;
    int result;
    while ((result = dwarf_get_units(dwarf->handle, cursor, &cursor, NULL, &kind, &root, &split)) ==
           0) {
        dwarf->met_damage |= !root.addr || dwarf_tag(&root) == DW_TAG_invalid;
        if (!root.addr)
            continue;
        cv_ranges_add(dwarf, dwarf->ranges, &root, dwarf->units->len);
        add_unit(dwarf, root, kind == DW_UT_skeleton && split.addr ? split : root);
    }
    dwarf->met_damage |= result < 0 || dwarf->units->len == 0;
    cv_ranges_sort(dwarf->ranges);
}

cv_unit *cv_unit_at(cv_dwarf *dwarf, uint64_t address)
{
    if (!dwarf->units)
        index_units(dwarf);
    cv_id unit = cv_ranges_find(dwarf->ranges, address);
    return unit == CV_NONE ? NULL : dwarf->units->pdata[unit];
}

cv_unit *cv_unit_of(cv_dwarf *dwarf, Dwarf_Die *entry)
{
    Dwarf_Die root;
    if (!dwarf_diecu(entry, &root, NULL, NULL))
        return NULL;
    cv_unit *unit = g_hash_table_lookup(dwarf->by_entry, root.addr);
    /* dwz moves what several programs share into a file of its own. */
    return unit ? unit : add_unit(dwarf, root, root);
}

/* The last "C:/", as libdw puts a folder before any name that does not start with a slash. */
static const char *find_drive(const char *path)
{
    const char *colon = g_strrstr(path, ":/");
    bool is_drive = colon && colon > path && g_ascii_isalpha(colon[-1]) &&
                    (colon - 1 == path || colon[-2] == '/');
    return is_drive ? colon - 1 : NULL;
}

/* As "C:/folder/file"; NULL if the compiler did not run on Windows. */
static char *windows_path(const char *folder, const char *name)
{
    g_autofree char *joined =
        g_strdelimit(g_strconcat(folder ? folder : "", "/", name, NULL), "\\", '/');
    const char *drive = find_drive(joined);
    g_autofree char *rest = drive ? g_canonicalize_filename(drive + strlen("C:"), "/") : NULL;
    return drive ? g_strdup_printf("%c:%s", *drive, rest) : NULL;
}

static char *posix_path(const char *folder, const char *name)
{
    if (g_path_is_absolute(name))
        return g_canonicalize_filename(name, "/");
    if (folder && g_path_is_absolute(folder))
        return g_canonicalize_filename(name, folder);
    return g_strdup(g_str_has_prefix(name, "./") ? name + 2 : name);
}

const char *cv_unit_path(cv_dwarf *dwarf, cv_unit *unit, const char *name)
{
    char *path = g_hash_table_lookup(dwarf->paths, name);
    if (path)
        return path;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(&unit->root, DW_AT_comp_dir, &attribute));
    if (dwarf->file->pe && !g_path_is_absolute(name))
        path = windows_path(folder, name);
    if (!path)
        path = posix_path(folder, name);
    g_hash_table_insert(dwarf->paths, (void *)name, path);
    return path;
}
