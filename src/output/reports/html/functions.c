#include "output/reports/html/functions.h"
#include "output/reports/html/table.h"
#include "output/terminal/columns.h"

void cv_function_list_init(cv_function_list *list)
{
    *list = (cv_function_list){.strings = cv_string_pool_create()};
}

void cv_function_list_finish(cv_function_list *list)
{
    g_free(list->items);
    cv_string_pool_destroy(list->strings);
    cv_index_finish(&list->index);
}

cv_id cv_function_list_add(cv_function_list *list, const cv_function *function)
{
    cv_function copy = *function;
    const char **texts[] = {&copy.name, &copy.file, &copy.module, &copy.process};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = cv_string_pool_intern(list->strings, cv_text_of(*texts[i]));
    uint32_t place = cv_hash_numbers((uintptr_t)copy.file, (uintptr_t)copy.module);
    cv_index_search search = cv_index_start(
        &list->index, cv_hash_numbers((uintptr_t)copy.name, (uint64_t)place << 32 | copy.ordinal));
    for (cv_id id; (id = cv_index_next(&list->index, &search)) != CV_NONE;)
        if (cv_function_compare(&list->items[id], &copy) == 0)
            return id;
    list->items = cv_array_grow(list->items, list->count, sizeof copy);
    list->items[list->count] = copy;
    cv_index_insert(&list->index, &search, list->count);
    return list->count++;
}

/* Paths repeat a lot, so each is listed once and referred to by its row. */
static cv_id add_path(cv_table *paths, GHashTable *rows, const char *interned)
{
    if (!interned)
        return CV_NONE;
    if (!g_hash_table_contains(rows, interned)) {
        g_hash_table_insert(rows, (void *)interned, GUINT_TO_POINTER(paths->row_count));
        cv_table_start_row(paths);
        cv_table_put_text(paths, "path", interned);
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(rows, interned));
}

void cv_function_list_write(const cv_function_list *list, GString *out, bool full_names)
{
    const cv_function *functions = list->items;
    uint32_t count = list->count;
    g_autofree cv_id *all = g_new(cv_id, count + 1);
    for (cv_id f = 0; f < count; f++)
        all[f] = f;
    g_auto(GStrv) names = cv_printable_names(functions, all, count, full_names);
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    cv_table table = {0}, paths = {0};
    for (cv_id f = 0; f < count; f++) {
        bool is_short = strcmp(names[f], functions[f].name) != 0;
        cv_table_start_row(&table);
        cv_table_put_text(&table, "name", names[f]);
        cv_table_put_text(&table, "fullName", is_short ? functions[f].name : NULL);
        cv_table_put_id(&table, "file", add_path(&paths, rows, functions[f].file));
        cv_table_put_count(&table, "line", functions[f].line);
        cv_table_put_id(&table, "module", add_path(&paths, rows, functions[f].module));
    }
    cv_table_write(&table, out, ",\n\"functions\":");
    cv_table_write(&paths, out, ",\n\"paths\":");
}
