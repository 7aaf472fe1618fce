#include "source_lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

typedef struct {
    uint64_t start, end;
    Dwarf_Off unit;
} unit_range;

struct cv_source_lines {
    const cv_elf_file *file;
    Dwarf *dwarf;
    GArray *ranges;    /* of unit_range, in order; NULL before the first look-up */
    GHashTable *paths; /* from libdw's string, by its address, to the full path */
};

typedef struct {
    Dwarf_Die unit;
    Dwarf_Lines *rows;
    size_t count;
} line_table;

cv_source_lines *cv_source_lines_create(const cv_elf_file *file)
{
    cv_source_lines *lines = g_new0(cv_source_lines, 1);
    lines->file = file;
    lines->paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return lines;
}

void cv_source_lines_destroy(cv_source_lines *lines)
{
    dwarf_end(lines->dwarf);
    g_clear_pointer(&lines->ranges, g_array_unref);
    g_hash_table_unref(lines->paths);
    g_free(lines);
}

static int compare_ranges(const void *left, const void *right)
{
    const unit_range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static bool has_code_at_zero(const cv_elf_file *file)
{
    for (size_t i = 0; i < file->section_count; i++)
        if (cv_section_is_code(&file->sections[i]) && file->sections[i].header.sh_addr == 0)
            return true;
    return false;
}

/* libdw's own look-up needs .debug_aranges, which clang does not write. */
static void index_units(cv_source_lines *lines)
{
    lines->ranges = g_array_new(FALSE, FALSE, sizeof(unit_range));
    lines->dwarf = dwarf_begin_elf(lines->file->elf, DWARF_C_READ, NULL);
    /* The linker leaves the code that it discards at address 0 or 1. */
    uint64_t lowest = has_code_at_zero(lines->file) ? 0 : 2;
    Dwarf_CU *cursor = NULL;
    Dwarf_Die unit;
    while (dwarf_get_units(lines->dwarf, cursor, &cursor, NULL, NULL, &unit, NULL) == 0) {
        Dwarf_Addr base, start, end;
        ptrdiff_t next = 0;
        while (unit.addr && (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0) {
            unit_range range = {start, end, dwarf_dieoffset(&unit)};
            if (start >= lowest && start < end)
                g_array_append_val(lines->ranges, range);
        }
    }
    g_array_sort(lines->ranges, compare_ranges);
}

static int compare_address_to_range(const void *key, const void *element)
{
    uint64_t address = *(const uint64_t *)key;
    const unit_range *range = element;
    return (address >= range->end) - (address < range->start);
}

static bool find_table(cv_source_lines *lines, uint64_t address, line_table *table)
{
    if (!lines->ranges)
        index_units(lines);
    if (lines->ranges->len == 0)
        return false;
    const unit_range *range = bsearch(&address, lines->ranges->data, lines->ranges->len,
                                      sizeof *range, compare_address_to_range);
    return range && dwarf_offdie(lines->dwarf, range->unit, &table->unit) &&
           dwarf_getsrclines(&table->unit, &table->rows, &table->count) == 0;
}

static uint64_t row_address(const line_table *table, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(table->rows, index), &address);
    return address;
}

static size_t count_rows_before(const line_table *table, uint64_t address)
{
    size_t low = 0, high = table->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (row_address(table, middle) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const char *full_path(cv_source_lines *lines, Dwarf_Die *unit, const char *name)
{
    char *path = g_hash_table_lookup(lines->paths, name);
    if (path)
        return path;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (g_path_is_absolute(name))
        path = g_canonicalize_filename(name, "/");
    else if (folder && g_path_is_absolute(folder))
        path = g_canonicalize_filename(name, folder);
    else
        path = g_strdup(g_str_has_prefix(name, "./") ? name + 2 : name);
    g_hash_table_insert(lines->paths, (void *)name, path);
    return path;
}

static cv_position row_position(cv_source_lines *lines, line_table *table, size_t index)
{
    Dwarf_Line *row = dwarf_onesrcline(table->rows, index);
    const char *name = dwarf_linesrc(row, NULL, NULL);
    bool past_the_code = true;
    int number = 0;
    dwarf_lineendsequence(row, &past_the_code);
    dwarf_lineno(row, &number);
    if (!name || past_the_code || number <= 0)
        return (cv_position){NULL, 0};
    return (cv_position){full_path(lines, &table->unit, name), (uint32_t)number};
}

cv_position cv_source_of_code(cv_source_lines *lines, uint64_t address)
{
    line_table table;
    size_t count = find_table(lines, address, &table) ? count_rows_before(&table, address + 1) : 0;
    return count ? row_position(lines, &table, count - 1) : (cv_position){NULL, 0};
}

/* Optimised code has many rows at one address. The first statement is the function's heading:
 * rows before it trail the previous function, and those after it may be of inlined ones. */
cv_position cv_source_of_function(cv_source_lines *lines, uint64_t address)
{
    line_table table;
    if (!find_table(lines, address, &table))
        return (cv_position){NULL, 0};
    for (size_t i = count_rows_before(&table, address);
         i < table.count && row_address(&table, i) == address; i++) {
        bool statement = false;
        dwarf_linebeginstatement(dwarf_onesrcline(table.rows, i), &statement);
        cv_position position = row_position(lines, &table, i);
        if (statement && position.file)
            return position;
    }
    return cv_source_of_code(lines, address);
}
