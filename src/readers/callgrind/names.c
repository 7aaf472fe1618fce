/* Names, their numbered aliases, and the functions that they make up. */
#include "readers/callgrind/callgrind.h"

#include "readers/frames.h"

struct cv_cg_alias {
    uint64_t number;
    cv_cg_name_kind kind;
    cv_cg_name name;
};

static struct cv_cg_alias *find_alias(cv_cg_names *names, cv_cg_name_kind kind, uint64_t number,
                                      bool add)
{
    cv_index *index = &names->aliases_index;
    cv_index_search search = cv_index_start(index, cv_hash_numbers(number, kind));
    for (cv_id id; (id = cv_index_next(index, &search)) != CV_NONE;)
        if (names->aliases[id].number == number && names->aliases[id].kind == kind)
            return &names->aliases[id];
    if (!add)
        return NULL;
    names->aliases = cv_array_grow(names->aliases, names->alias_count, sizeof *names->aliases);
    names->aliases[names->alias_count] = (struct cv_cg_alias){.number = number, .kind = kind};
    cv_index_insert(index, &search, names->alias_count);
    return &names->aliases[names->alias_count++];
}

/* Callgrind appends "'2" for a level of recursion, then "'caller" under --separate-callers. A
 * quote after an operator or a space is the name's own, as in Rust's lifetimes. */
static bool take_context(cv_text *name, cv_cg_dialect dialect)
{
    const char *end = name->start + name->length;
    for (const char *at = name->start; (at = memchr(at, '\'', (size_t)(end - at))); at++) {
        if (at == name->start || strchr(" :<&(,", at[-1]))
            continue;
        cv_text rest = cv_text_between(at + 1, end);
        uint64_t level = 0;
        bool is_level = cv_scan_count(&rest, &level) && (!rest.length || rest.start[0] == '\'');
        if (is_level || dialect == CV_CG_VALGRIND) {
            *name = cv_text_between(name->start, at);
            return is_level && level > 1;
        }
    }
    return false;
}

static cv_cg_name make_name(cv_cg_reader *reader, cv_cg_name_kind kind, cv_text text)
{
    cv_cg_name name = {0};
    if (kind == CV_CG_FUNCTION) {
        name.is_nested = take_context(&text, reader->dialect);
        reader->has_levels |= name.is_nested;
        if (text.length == 0 || cv_text_is(text, "???") || cv_text_is(text, "UnknownFn???"))
            text = cv_text_of("[unknown]");
    } else if (cv_text_is(text, "???") || cv_text_is(text, "UnknownFile???")) {
        return name;
    } else if (kind == CV_CG_OBJECT) {
        text = cv_path_base(text);
    }
    name.text = cv_profile_intern(reader->reading->profile, text);
    return name;
}

bool cv_cg_read_name(cv_cg_reader *reader, cv_cg_name_kind kind, cv_text text, cv_cg_name *name)
{
    cv_scan_blanks(&text);
    cv_text rest = text;
    uint64_t number;
    if (!cv_scan_literal(&rest, "(") || !cv_cg_scan_number(&rest, &number) ||
        !cv_scan_literal(&rest, ")")) {
        *name = make_name(reader, kind, text);
        return true;
    }
    cv_scan_blanks(&rest);
    struct cv_cg_alias *alias = find_alias(&reader->names, kind, number, rest.length > 0);
    if (rest.length)
        alias->name = make_name(reader, kind, rest);
    *name = alias ? alias->name : make_name(reader, kind, cv_text_of("???"));
    return alias != NULL;
}

/* Interned names are compared by address, which spares hashing and demangling long ones again. */
static cv_cg_function *find_function(cv_cg_reader *reader, const char *object, const char *file,
                                     const char *name)
{
    cv_cg_names *names = &reader->names;
    cv_index *index = &names->functions_index;
    cv_index_search search = cv_index_start(
        index, cv_hash_numbers((uintptr_t)name, (uintptr_t)file + 31 * (uintptr_t)object));
    for (cv_id i; (i = cv_index_next(index, &search)) != CV_NONE;) {
        cv_cg_function *known = &names->functions[i];
        if (known->name == name && known->file == file && known->object == object)
            return known;
    }
    cv_profile *profile = reader->reading->profile;
    cv_id location = cv_locate(profile, &(cv_frame_text){.module = cv_text_of(object),
                                                         .file = cv_text_of(file),
                                                         .name = cv_text_of(name)});
    cv_id id = profile->locations[location].function;
    names->functions = cv_array_grow(names->functions, index->count, sizeof *names->functions);
    names->functions[index->count] = (cv_cg_function){object, file, name, .id = id};
    cv_index_insert(index, &search, index->count);
    return &names->functions[index->count - 1];
}

cv_id cv_cg_function_at(cv_cg_reader *reader, const cv_cg_place *place)
{
    cv_cg_function *function =
        find_function(reader, place->object.text, place->file.text, place->function.text);
    function->has_entry = true;
    if (reader->dialect == CV_CG_XDEBUG) {
        if (!reader->names.last_by_name)
            reader->names.last_by_name = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(reader->names.last_by_name, (gpointer)place->function.text,
                            GUINT_TO_POINTER(function->id + 1));
    }
    return function->id;
}

cv_id cv_cg_callee(cv_cg_reader *reader)
{
    const cv_cg_call *call = &reader->call;
    const char *name = call->target.function.text;
    /* Old Xdebug names no file for a callee, but has always written the callee out before. */
    if (!call->has_file && reader->names.last_by_name) {
        guint found = GPOINTER_TO_UINT(g_hash_table_lookup(reader->names.last_by_name, name));
        if (found)
            return found - 1;
    }
    cv_cg_function *callee = find_function(
        reader, call->has_object ? call->target.object.text : reader->place.object.text,
        call->has_file ? call->target.file.text : reader->source.text, name);
    callee->has_stated_object |= call->has_object;
    callee->has_stated_file |= call->has_file;
    return callee->id;
}

void cv_cg_names_finish(cv_cg_names *names)
{
    cv_index_finish(&names->aliases_index);
    cv_index_finish(&names->functions_index);
    g_free(names->aliases);
    g_free(names->functions);
    g_clear_pointer(&names->last_by_name, g_hash_table_unref);
}
