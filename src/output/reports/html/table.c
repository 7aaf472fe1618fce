#include "output/reports/html/table.h"
#include "callviz/output.h"

enum { LONGEST_TEXT = 4000 };

void cv_put_printable(GString *out, const char *before, const char *text)
{
    g_autofree char *printable = text ? cv_printable(text, LONGEST_TEXT) : NULL;
    cv_json_put_string(out, before, printable);
}

void cv_table_start_row(cv_table *table)
{
    table->next = 0;
    table->row_count++;
}

static GString *start_cell(cv_table *table, const char *name)
{
    unsigned c = table->next++;
    g_assert(c < CV_MOST_TABLE_COLUMNS);
    if (table->columns[c])
        return g_string_append_c(table->columns[c], ',');
    table->names[c] = name;
    return table->columns[c] = g_string_new(NULL);
}

void cv_table_put_number(cv_table *table, const char *name, double value)
{
    cv_json_put_number(start_cell(table, name), "", value);
}

void cv_table_put_count(cv_table *table, const char *name, uint64_t count)
{
    cv_json_put_count(start_cell(table, name), "", count);
}

void cv_table_put_id(cv_table *table, const char *name, cv_id id)
{
    cv_json_put_id(start_cell(table, name), "", id);
}

void cv_table_put_text(cv_table *table, const char *name, const char *text)
{
    cv_put_printable(start_cell(table, name), "", text);
}

uint32_t cv_table_write(cv_table *table, GString *out, const char *before)
{
    g_string_append_printf(out, "%s{", before);
    for (unsigned c = 0; c < table->next; c++) {
        g_string_append_printf(out, "%s\n\"%s\":[%s]", c ? "," : "", table->names[c],
                               table->columns[c]->str);
        g_string_free(table->columns[c], TRUE);
    }
    g_string_append_c(out, '}');
    return table->row_count;
}
