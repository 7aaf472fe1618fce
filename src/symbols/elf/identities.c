#include "identities.h"

typedef struct {
    const cv_symbol *symbol;
    cv_identity *identity;
} namesake;

static void join_namesakes(cv_identity *all, cv_index *index, cv_id id)
{
    cv_text name = all[id].name;
    cv_index_search search = cv_index_start(index, cv_hash_text(name));
    for (cv_id first; (first = cv_index_next(index, &search)) != CV_NONE;) {
        if (g_strcmp0(all[first].name.start, name.start) == 0) {
            all[id].namesake = all[first].namesake;
            all[first].namesake = id;
            return;
        }
    }
    cv_index_insert(index, &search, id);
}

/* Every function is named, so that an identity does not depend on which of them ran. */
static void name_all(cv_identities *identities)
{
    const cv_symbol_table *table = identities->table;
    cv_index index = {0};
    identities->identities = g_new0(cv_identity, table->count);
    for (cv_id id = 0; id < table->count; id++) {
        if (table->wholes[id] != id)
            continue;
        cv_text name = cv_text_of(table->symbols[id].name);
        char *readable = cv_demangle(name);
        identities->identities[id] = (cv_identity){.name = readable ? cv_text_of(readable) : name,
                                                   .namesake = id,
                                                   .demangled = readable != NULL};
        join_namesakes(identities->identities, &index, id);
    }
    cv_index_finish(&index);
}

/* Mangled names come before addresses, as they change less from one build to the next. */
static int compare_namesakes(const void *left, const void *right)
{
    const namesake *a = left, *b = right;
    int order = g_strcmp0(a->identity->position.file, b->identity->position.file);
    if (order == 0)
        order = strcmp(a->symbol->name, b->symbol->name);
    return order ? order : (a->symbol > b->symbol) - (a->symbol < b->symbol);
}

static void tell_namesakes_apart(cv_identities *identities, cv_id id)
{
    g_autoptr(GArray) ring = g_array_new(FALSE, FALSE, sizeof(namesake));
    for (; !identities->identities[id].located; id = identities->identities[id].namesake) {
        namesake member = {&identities->table->symbols[id], &identities->identities[id]};
        member.identity->position = cv_source_of_function(identities->lines, member.symbol->start);
        member.identity->located = true;
        if (!member.identity->position.file)
            member.identity->position.file = identities->table->units[id];
        g_array_append_val(ring, member);
    }
    g_array_sort(ring, compare_namesakes);
    for (unsigned i = 1; i < ring->len; i++) {
        const cv_identity *previous = g_array_index(ring, namesake, i - 1).identity;
        cv_identity *identity = g_array_index(ring, namesake, i).identity;
        if (g_strcmp0(identity->position.file, previous->position.file) == 0)
            identity->ordinal = previous->ordinal + 1;
    }
}

const cv_identity *cv_identities_get(cv_identities *identities, cv_id symbol)
{
    if (!identities->identities)
        name_all(identities);
    const cv_identity *identity = &identities->identities[symbol];
    if (identity->namesake != symbol && !identity->located)
        tell_namesakes_apart(identities, symbol);
    return identity;
}

cv_position cv_identities_locate(cv_identities *identities, cv_id symbol)
{
    if (!cv_identities_get(identities, symbol)->located) {
        uint64_t start = identities->table->symbols[symbol].start;
        identities->identities[symbol].position = cv_source_of_function(identities->lines, start);
        identities->identities[symbol].located = true;
    }
    return identities->identities[symbol].position;
}

void cv_identities_finish(cv_identities *identities)
{
    for (cv_id id = 0; identities->identities && id < identities->table->count; id++)
        if (identities->identities[id].demangled)
            g_free((char *)identities->identities[id].name.start);
    g_free(identities->identities);
}
