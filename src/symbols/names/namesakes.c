/* Short names that differ from one another.
 *
 * Functions with the same label form a group. Each step below adds one kind of detail to a group's
 * labels, if its members differ in that, and the group then splits by label for the next step. */
#include "namesakes.h"
#include "summary.h"

#include <stdlib.h>

/* In characters. */
enum {
    MAX_BASE = 80,
    MAX_SCOPE = 56,
};

static void append_hints(GString *label, const entry *member, size_t level)
{
    for (size_t i = 0; i < member->hint_count; i++) {
        const hint *shown = &member->hints[i];
        if (shown->level != level)
            continue;
        bool narrows = i > 0 && shown[-1].level == level && *shown->open &&
                       strcmp(shown[-1].open, shown->open) == 0;
        if (narrows)
            g_string_truncate(label, label->len - strlen(shown->close));
        g_string_append(label, narrows && !g_str_has_prefix(shown->text, "…") ? "…" : "");
        g_string_append_printf(label, "%s%s%s", narrows ? "" : shown->open, shown->text,
                               shown->close);
    }
}

static void write_label(entry *member)
{
    const char *text = member->parsed.text->str;
    GString *label = g_string_new(member->place);
    /* A file's group is named after the file already, so only the folder is new. */
    if (member->function->flags & CV_FUNCTION_GROUP && g_str_has_suffix(label->str, text))
        g_string_truncate(label, label->len - strlen(text));
    size_t scope = label->len;
    for (size_t level = MIN(member->depth, member->parsed.parts->len - 1); level > 0; level--) {
        const cv_name_part *part = part_at_level(member, level);
        size_t separator = part->start + part->length;
        g_string_append_len(label, text + part->start, (gssize)part->length);
        append_hints(label, member, level);
        g_string_append_len(label, text + separator, (gssize)(part[1].start - separator));
    }
    cv_name_bound(label, scope, MAX_SCOPE);
    if (scope > 0 && !(member->function->flags & CV_FUNCTION_GROUP && label->str[scope - 1] == '/'))
        g_string_insert_c(label, (gssize)scope, ' ');
    member->base = label->len;
    g_string_append(label, text + part_at_level(member, 0)->start);
    cv_name_bound(label, member->base, MAX_BASE);
    append_hints(label, member, 0);
    g_string_append(label, member->suffix ? member->suffix : "");
    g_free(member->label);
    member->label = g_string_free(label, FALSE);
}

/* Appends `text`, within bounds, to a string that may be NULL. */
static void extend(char **string, const char *separator, cv_text text)
{
    if (text.length == 0)
        return;
    GString *longer = g_string_new(*string);
    g_string_append(longer, separator);
    size_t from = longer->len;
    g_string_append_len(longer, text.start, (gssize)text.length);
    cv_name_bound(longer, from, CV_MAX_HINT);
    g_free(*string);
    *string = g_string_free(longer, FALSE);
}

static cv_text word_of(const entry *member, size_t level)
{
    const cv_name_part *part = part_at_level(member, level);
    return part ? cv_name_part_text(&member->parsed, part) : CV_NO_TEXT;
}

/* Two of the C library's functions may stand behind one public name. */
static void show_aliases(group namesakes)
{
    const char *first = namesakes.members[0]->function->name;
    bool names_differ = false;
    for (size_t i = 1; i < namesakes.count; i++)
        names_differ |= strcmp(first, namesakes.members[i]->function->name) != 0;
    for (size_t i = 0; names_differ && i < namesakes.count; i++) {
        entry *member = namesakes.members[i];
        if (cv_libc_function_named(member->function->name).name) {
            cv_parsed_name_finish(&member->parsed);
            member->parsed = cv_parse_name(member->function->name);
        }
    }
}

static void add_scope(group namesakes)
{
    size_t levels = shared_levels(namesakes), level = namesakes.members[0]->depth + 1;
    while (level <= levels && !differ(namesakes, word_of, level))
        level++;
    for (size_t i = 0; level <= levels && i < namesakes.count; i++)
        namesakes.members[i]->depth = level;
}

typedef cv_text function_field(const entry *member);

static bool functions_differ(group namesakes, function_field *field)
{
    cv_text first = field(namesakes.members[0]);
    for (size_t i = 1; i < namesakes.count; i++)
        if (!cv_name_equal(first, field(namesakes.members[i])))
            return true;
    return false;
}

static cv_text clone_of(const entry *member)
{
    return member->parsed.clone;
}

static void add_clone(group namesakes)
{
    if (!functions_differ(namesakes, clone_of))
        return;
    for (size_t i = 0; i < namesakes.count; i++) {
        entry *member = namesakes.members[i];
        g_autoptr(GString) clone =
            g_string_new_len(member->parsed.clone.start, (gssize)member->parsed.clone.length);
        char *kept = clone->str;
        for (const char *at = clone->str; *at; at++) {
            if (g_str_has_prefix(at, " [clone "))
                at += strlen(" [clone");
            else if (*at != ']')
                *kept++ = *at;
        }
        extend(&member->suffix, "", cv_text_between(clone->str, kept));
    }
}

static cv_text path_tail(const char *path, size_t steps)
{
    cv_text whole = cv_text_of(path);
    for (size_t at = whole.length; at > 0; at--)
        if ((path[at - 1] == '/' || path[at - 1] == '\\') && --steps == 0)
            return (cv_text){path + at, whole.length - at};
    return whole;
}

static cv_text file_of(const entry *member)
{
    return path_tail(member->function->file, 1);
}

static cv_text folder_and_file_of(const entry *member)
{
    return path_tail(member->function->file, 2);
}

static cv_text module_of(const entry *member)
{
    return path_tail(member->function->module, 1);
}

static void add_file(group namesakes)
{
    if (!functions_differ(namesakes, file_of))
        return;
    for (size_t i = 0; i < namesakes.count; i++)
        extend(&namesakes.members[i]->place, "", file_of(namesakes.members[i]));
}

static void add_folder(group namesakes)
{
    if (!functions_differ(namesakes, folder_and_file_of))
        return;
    for (size_t i = 0; i < namesakes.count; i++) {
        entry *member = namesakes.members[i];
        g_clear_pointer(&member->place, g_free);
        extend(&member->place, "", folder_and_file_of(member));
    }
}

static void add_module(group namesakes)
{
    if (!functions_differ(namesakes, module_of))
        return;
    for (size_t i = 0; i < namesakes.count; i++) {
        entry *member = namesakes.members[i];
        extend(&member->place, member->place ? " " : "", module_of(member));
    }
}

static cv_text line_of(const entry *member)
{
    return member->parsed.line;
}

static void add_line(group namesakes)
{
    if (!functions_differ(namesakes, line_of))
        return;
    for (size_t i = 0; i < namesakes.count; i++)
        extend(&namesakes.members[i]->suffix, ":", namesakes.members[i]->parsed.line);
}

static void add_first_line(group namesakes)
{
    bool differs = false;
    for (size_t i = 0; i < namesakes.count; i++)
        differs |= namesakes.members[i]->function->line != namesakes.members[0]->function->line;
    for (size_t i = 0; differs && i < namesakes.count; i++) {
        entry *member = namesakes.members[i];
        g_autofree char *line = g_strdup_printf("%u", member->function->line);
        if (member->function->line)
            extend(&member->suffix, ":", cv_text_of(line));
    }
}

/* `cv_namesakes_add_arguments` comes MAX_HINTS times. */
static void (*const steps[])(group namesakes) = {
    show_aliases,
    add_scope,
    add_scope,
    add_scope,
    cv_namesakes_add_arguments,
    cv_namesakes_add_arguments,
    cv_namesakes_add_arguments,
    add_clone,
    add_file,
    add_folder,
    add_module,
    add_line,
    add_first_line,
};

static int compare_labels(const void *a, const void *b)
{
    return strcmp((*(entry *const *)a)->label, (*(entry *const *)b)->label);
}

static void tell_apart(group all, size_t step)
{
    for (size_t i = 0; i < all.count; i++)
        write_label(all.members[i]);
    if (step == G_N_ELEMENTS(steps))
        return;
    qsort(all.members, all.count, sizeof *all.members, compare_labels);
    for (size_t first = 0, next = 1; first < all.count; first = next++) {
        while (next < all.count && compare_labels(&all.members[first], &all.members[next]) == 0)
            next++;
        group namesakes = {all.members + first, next - first};
        if (namesakes.count > 1) {
            steps[step](namesakes);
            tell_apart(namesakes, step + 1);
        }
    }
}

/* The innermost scope, and one more where that says little, or where `std::` comes cheap. */
static size_t first_depth(const entry *member)
{
    static const char *const vague[] = {"detail", "__detail", "details", "internal", "impl", NULL};
    cv_text innermost = word_of(member, 1);
    bool more = cv_name_among(innermost, vague) || cv_name_starts(innermost, "{") ||
                cv_name_equal(word_of(member, 2), cv_text_of("std"));
    return more ? 2 : 1;
}

char *cv_line_suffix(const cv_function *function)
{
    cv_text file = path_tail(function->file, 1);
    return g_strdup_printf("%s%.*s:%u", file.length ? " " : "", (int)MIN(file.length, INT_MAX),
                           file.length ? file.start : "", function->line);
}

const char *cv_after_activity(const cv_function *function)
{
    if (!function->module || !g_str_has_prefix(function->name, function->module))
        return NULL;
    const char *rest = function->name + strlen(function->module);
    return rest[0] == ' ' && rest[1] ? rest + 1 : NULL;
}

static void entry_init(entry *member, const cv_function *function)
{
    const char *subject = cv_after_activity(function);
    *member = (entry){.function = function,
                      .parsed = subject ? cv_parse_name(subject) : cv_parse_public_name(function)};
    if (subject)
        extend(&member->place, "", cv_text_of(function->module));
    if (subject && g_strcmp0(subject, function->file) == 0) {
        cv_name_clear(&member->parsed);
        cv_name_append(&member->parsed, path_tail(subject, 2));
    }
    member->depth = first_depth(member);
    if (function->flags & CV_FUNCTION_LINE)
        member->suffix = cv_line_suffix(function);
}

static void entry_finish(entry *member)
{
    cv_parsed_name_finish(&member->parsed);
    for (size_t i = 0; i < member->hint_count; i++)
        g_free(member->hints[i].text);
    g_free(member->place);
    g_free(member->suffix);
    g_free(member->label);
}

/* Numbers whatever is still alike, in the order given. */
static void number_the_rest(entry *entries, size_t count)
{
    g_autoptr(GHashTable) last_numbers = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++) {
        void *label, *last;
        if (g_hash_table_lookup_extended(last_numbers, entries[i].label, &label, &last)) {
            size_t number = GPOINTER_TO_SIZE(last);
            do {
                g_free(entries[i].label);
                entries[i].label = g_strdup_printf("%s #%zu", (const char *)label, ++number);
            } while (g_hash_table_contains(last_numbers, entries[i].label));
            g_hash_table_insert(last_numbers, label, GSIZE_TO_POINTER(number));
        }
        g_hash_table_insert(last_numbers, entries[i].label, GSIZE_TO_POINTER(1));
    }
}

cv_short_name *cv_short_names_create(const cv_function *all, const cv_id *functions, size_t count)
{
    if (count == 0)
        return NULL;
    g_autofree entry *entries = g_new(entry, count);
    g_autofree entry **members = g_new(entry *, count);
    for (size_t i = 0; i < count; i++) {
        members[i] = &entries[i];
        entry_init(members[i], &all[functions[i]]);
    }
    tell_apart((group){members, count}, 0);
    number_the_rest(entries, count);

    cv_short_name *names = g_new(cv_short_name, count);
    for (size_t i = 0; i < count; i++) {
        names[i].scope = g_strndup(entries[i].label, entries[i].base);
        names[i].base = g_strdup(entries[i].label + entries[i].base);
        entry_finish(&entries[i]);
    }
    return names;
}

void cv_short_names_destroy(cv_short_name *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cv_short_name_finish(&names[i]);
    g_free(names);
}
