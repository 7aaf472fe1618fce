/* From an address to a file and line, by a unit's line table. */
#include "symbols/dwarf/units.h"

typedef struct {
    cv_unit *unit;
    Dwarf_Lines *rows;
    size_t count;
} line_table;

static bool find_table(cv_dwarf *dwarf, uint64_t address, line_table *table)
{
    table->unit = cv_unit_at(dwarf, address);
    if (!table->unit || !dwarf_hasattr(&table->unit->root, DW_AT_stmt_list))
        return false;
    bool is_read = dwarf_getsrclines(&table->unit->root, &table->rows, &table->count) == 0;
    dwarf->met_damage |= !is_read;
    table->unit->has_lines_read = is_read;
    return is_read;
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

static cv_position row_position(cv_dwarf *dwarf, line_table *table, size_t index)
{
    Dwarf_Line *row = dwarf_onesrcline(table->rows, index);
    const char *name = dwarf_linesrc(row, NULL, NULL);
    bool past_the_code = true;
    int number = 0;
    dwarf_lineendsequence(row, &past_the_code);
    dwarf_lineno(row, &number);
    if (!name || past_the_code || number <= 0)
        return (cv_position){NULL, 0};
    return (cv_position){cv_unit_path(dwarf, table->unit, name), (uint32_t)number};
}

cv_position cv_dwarf_position_of_code(cv_dwarf *dwarf, uint64_t address)
{
    line_table table;
    size_t count = find_table(dwarf, address, &table) ? count_rows_before(&table, address + 1) : 0;
    return count ? row_position(dwarf, &table, count - 1) : (cv_position){NULL, 0};
}

/* Optimised code has many rows at one address. The first statement is the function's heading:
 * rows before it trail the previous function, and those after it may be of inlined ones. */
cv_position cv_dwarf_position_of_function(cv_dwarf *dwarf, uint64_t address)
{
    line_table table;
    if (!find_table(dwarf, address, &table))
        return (cv_position){NULL, 0};
    for (size_t i = count_rows_before(&table, address);
         i < table.count && row_address(&table, i) == address; i++) {
        bool statement = false;
        dwarf_linebeginstatement(dwarf_onesrcline(table.rows, i), &statement);
        cv_position position = row_position(dwarf, &table, i);
        if (statement && position.file)
            return position;
    }
    return cv_dwarf_position_of_code(dwarf, address);
}
