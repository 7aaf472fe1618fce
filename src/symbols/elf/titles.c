#include "titles.h"

typedef struct {
    const cv_symbol *symbol;
    cv_title *title;
} namesake;

static void join_namesakes(cv_title *all, cv_index *index, cv_id id)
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
static void name_all(cv_titles *titles)
{
    const cv_symbol_table *table = titles->table;
    cv_index index = {0};
    titles->titles = g_new0(cv_title, table->count);
    for (cv_id id = 0; id < table->count; id++) {
        if (table->wholes[id] != id)
            continue;
        cv_text name = cv_text_of(table->symbols[id].name);
        char *readable = cv_demangle(name);
        titles->titles[id] = (cv_title){.name = readable ? cv_text_of(readable) : name,
                                        .namesake = id,
                                        .demangled = readable != NULL};
        join_namesakes(titles->titles, &index, id);
    }
    cv_index_finish(&index);
}

/* Mangled names come before addresses, as they change less from one build to the next. */
static int compare_namesakes(const void *left, const void *right)
{
    const namesake *a = left, *b = right;
    int order = g_strcmp0(a->title->position.file, b->title->position.file);
    if (order == 0)
        order = strcmp(a->symbol->name, b->symbol->name);
    return order ? order : (a->symbol > b->symbol) - (a->symbol < b->symbol);
}

static void tell_namesakes_apart(cv_titles *titles, cv_id id)
{
    g_autoptr(GArray) ring = g_array_new(FALSE, FALSE, sizeof(namesake));
    for (; !titles->titles[id].located; id = titles->titles[id].namesake) {
        namesake member = {&titles->table->symbols[id], &titles->titles[id]};
        member.title->position = cv_source_of_function(titles->lines, member.symbol->start);
        member.title->located = true;
        if (!member.title->position.file)
            member.title->position.file = titles->table->units[id];
        g_array_append_val(ring, member);
    }
    g_array_sort(ring, compare_namesakes);
    for (unsigned i = 1; i < ring->len; i++) {
        const cv_title *previous = g_array_index(ring, namesake, i - 1).title;
        cv_title *title = g_array_index(ring, namesake, i).title;
        if (g_strcmp0(title->position.file, previous->position.file) == 0)
            title->ordinal = previous->ordinal + 1;
    }
}

const cv_title *cv_titles_get(cv_titles *titles, cv_id symbol)
{
    if (!titles->titles)
        name_all(titles);
    const cv_title *title = &titles->titles[symbol];
    if (title->namesake != symbol && !title->located)
        tell_namesakes_apart(titles, symbol);
    return title;
}

cv_position cv_titles_locate(cv_titles *titles, cv_id symbol)
{
    if (!cv_titles_get(titles, symbol)->located) {
        uint64_t start = titles->table->symbols[symbol].start;
        titles->titles[symbol].position = cv_source_of_function(titles->lines, start);
        titles->titles[symbol].located = true;
    }
    return titles->titles[symbol].position;
}

void cv_titles_finish(cv_titles *titles)
{
    for (cv_id id = 0; titles->titles && id < titles->table->count; id++)
        if (titles->titles[id].demangled)
            g_free((char *)titles->titles[id].name.start);
    g_free(titles->titles);
}
