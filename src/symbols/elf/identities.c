#include "identities.h"

typedef struct {
    const cv_symbol *symbol;
    cv_source_function *function;
} namesake;

static void join_namesakes(cv_identity *all, cv_index *index, cv_id id)
{
    cv_text name = all[id].function.name;
    cv_index_search search = cv_index_start(index, cv_hash_text(name));
    for (cv_id first; (first = cv_index_next(index, &search)) != CV_NONE;) {
        if (g_strcmp0(all[first].function.name.start, name.start) == 0) {
            all[id].namesake = all[first].namesake;
            all[first].namesake = id;
            return;
        }
    }
    cv_index_insert(index, &search, id);
}

static cv_identity name_one(const char *name, cv_id number)
{
    char *readable = cv_demangle(cv_text_of(name));
    return (cv_identity){
        .function = {.name = cv_text_of(readable ? readable : name), .number = number},
        .namesake = number,
        .demangled = readable != NULL};
}

/* Every function is named, so that an identity does not depend on which of them ran. */
static void name_all(cv_identities *identities)
{
    const cv_symbol_table *table = identities->table;
    cv_index index = {0};
    cv_index_reserve(&index, table->count);
    identities->of_symbols = g_new0(cv_identity, table->count);
    for (cv_id id = 0; id < table->count; id++) {
        if (table->wholes[id] != id)
            continue;
        identities->of_symbols[id] = name_one(table->symbols[id].name, id);
        join_namesakes(identities->of_symbols, &index, id);
    }
    cv_index_finish(&index);
}

static void locate(cv_identities *identities, cv_id id)
{
    cv_identity *identity = &identities->of_symbols[id];
    cv_position position =
        cv_dwarf_position_of_function(identities->dwarf, identities->table->symbols[id].start);
    identity->function.file = position.file;
    identity->function.line = position.line;
    identity->located = true;
}

/* Mangled names come before addresses, as they change less from one build to the next. */
static int compare_namesakes(const void *left, const void *right)
{
    const namesake *a = left, *b = right;
    int order = g_strcmp0(a->function->file, b->function->file);
    if (order == 0)
        order = strcmp(a->symbol->name, b->symbol->name);
    return order ? order : (a->symbol > b->symbol) - (a->symbol < b->symbol);
}

static void tell_namesakes_apart(cv_identities *identities, cv_id id)
{
    g_autoptr(GArray) ring = g_array_new(FALSE, FALSE, sizeof(namesake));
    for (; !identities->of_symbols[id].located; id = identities->of_symbols[id].namesake) {
        namesake member = {&identities->table->symbols[id], &identities->of_symbols[id].function};
        locate(identities, id);
        if (!member.function->file)
            member.function->file = identities->table->units[id];
        g_array_append_val(ring, member);
    }
    g_array_sort(ring, compare_namesakes);
    for (unsigned i = 1; i < ring->len; i++) {
        const cv_source_function *previous = g_array_index(ring, namesake, i - 1).function;
        cv_source_function *function = g_array_index(ring, namesake, i).function;
        if (g_strcmp0(function->file, previous->file) == 0)
            function->ordinal = previous->ordinal + 1;
    }
}

const cv_source_function *cv_identity_of_symbol(cv_identities *identities, const cv_symbol *symbol)
{
    if (!identities->of_symbols)
        name_all(identities);
    cv_id id = identities->table->wholes[symbol - identities->table->symbols];
    const cv_identity *identity = &identities->of_symbols[id];
    if (!identity->located)
        (identity->namesake == id ? locate : tell_namesakes_apart)(identities, id);
    return &identity->function;
}

static void destroy_inlined(void *identity)
{
    g_free((char *)((cv_source_function *)identity)->name.start);
    g_free(identity);
}

/* Rust's symbols write "::" as "..". */
static const char *find_clone_suffix(const char *symbol)
{
    const char *dot = strchr(symbol, '.');
    while (dot && dot[1] == '.')
        dot = strchr(dot + 2, '.');
    return dot;
}

const cv_source_function *cv_identity_of_inlined(cv_identities *identities,
                                                 cv_inlined_function *inlined)
{
    if (inlined->function)
        return inlined->function;
    const cv_symbol_table *table = identities->table;
    const cv_symbol *copy = inlined->copy ? cv_symbol_table_find(table, inlined->copy) : NULL;
    const char *clone_suffix = copy ? find_clone_suffix(copy->name) : NULL;
    /* The linker may have put another function with the same code in the copy's place. */
    if (copy && !clone_suffix &&
        g_strcmp0(cv_identity_of_symbol(identities, copy)->file, inlined->declared.file) == 0)
        return inlined->function = cv_identity_of_symbol(identities, copy);

    bool is_cloned = clone_suffix && clone_suffix > copy->name;
    cv_text name =
        is_cloned ? cv_text_between(copy->name, clone_suffix) : cv_text_of(inlined->name);
    char *readable = cv_demangle(name);
    if (!identities->of_inlined)
        identities->of_inlined = g_ptr_array_new_with_free_func(destroy_inlined);
    cv_source_function *function = g_new(cv_source_function, 1);
    *function =
        (cv_source_function){cv_text_of(readable ? readable : g_strndup(name.start, name.length)),
                             inlined->declared.file, inlined->declared.line, 0,
                             table->count + identities->of_inlined->len};
    g_ptr_array_add(identities->of_inlined, function);
    return inlined->function = function;
}

void cv_identities_finish(cv_identities *identities)
{
    for (cv_id id = 0; identities->of_symbols && id < identities->table->count; id++)
        if (identities->of_symbols[id].demangled)
            g_free((char *)identities->of_symbols[id].function.name.start);
    g_free(identities->of_symbols);
    g_clear_pointer(&identities->of_inlined, g_ptr_array_unref);
}
