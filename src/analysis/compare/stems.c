#include "analysis/compare/stems.h"

#include "callviz/names.h"
#include "callviz/symbols.h"

#define RUST_HASH_LENGTH (sizeof "::h0123456789abcdef" - 1)

/* A '#' stands for a number. Without one, ".part" or ".clone" would be a method's name. */
static const char *const copy_suffixes[] = {
    ".isra.#", ".constprop.#", ".part.#",        ".cold.#",       ".cold", ".clone.#",
    ".llvm.#", ".localalias",  ".specialized.#", ".localalias.#", NULL};
static const char *const namesake_suffixes[] = {".lto_priv.#", ".__uniq.#", NULL};

/* Takes `suffix` off the end of `text` if it is there and is not the whole of it. */
static bool drop_suffix(cv_text *text, const char *suffix)
{
    size_t length = text->length;
    for (size_t i = strlen(suffix); i-- > 0;) {
        size_t before = length;
        if (suffix[i] == '#')
            while (length && g_ascii_isdigit(text->start[length - 1]))
                length--;
        else if (length && text->start[length - 1] == suffix[i])
            length--;
        if (length == before || length == 0)
            return false;
    }
    text->length = length;
    return true;
}

static bool drop_listed(cv_text *text, const char *const *suffixes)
{
    for (; *suffixes; suffixes++) {
        cv_text rest = *text;
        bool demangled = drop_suffix(&rest, "]");
        if (drop_suffix(&rest, *suffixes) && (!demangled || drop_suffix(&rest, " [clone "))) {
            *text = rest;
            return true;
        }
    }
    return false;
}

static bool drop_rust_hash(cv_text *text)
{
    if (text->length <= RUST_HASH_LENGTH)
        return false;
    const char *hash = text->start + text->length - RUST_HASH_LENGTH;
    if (strncmp(hash, "::h", 3) != 0 || strspn(hash + 3, "0123456789abcdef") < RUST_HASH_LENGTH - 3)
        return false;
    text->length -= RUST_HASH_LENGTH;
    return true;
}

cv_text cv_origin_of(const char *name)
{
    cv_text text = cv_text_of(name);
    while (drop_listed(&text, copy_suffixes))
        continue;
    drop_rust_hash(&text);
    return text;
}

/* perf calls what it cannot name after its module, and an executable may be renamed. */
static bool is_named_after_module(const cv_function *function)
{
    const char *module = cv_path_tail(function->module, 1);
    return module && function->name[0] == '[' && g_str_has_prefix(function->name + 1, module) &&
           strcmp(function->name + 1 + strlen(module), "]") == 0;
}

/* Python's ":line" in "module:line:function", or what numbers the class of a Java lambda. */
static cv_text find_changing_part(cv_text name)
{
    cv_text address = cv_find_class_address(name);
    if (address.start) {
        cv_text before = cv_text_between(name.start, address.start);
        drop_suffix(&before, "$#");
        return cv_text_between(before.start + before.length, address.start + address.length);
    }
    const char *colon = memchr(name.start, ':', name.length);
    size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    return digits && colon[digits + 1] == ':' ? (cv_text){colon, digits + 1} : CV_NO_TEXT;
}

const char *cv_stem_of(cv_string_pool *strings, const cv_function *function)
{
    if (is_named_after_module(function))
        return cv_string_pool_intern(strings, cv_text_of("[unknown]"));
    /* Version 1.0 saved Rust's names as perf had left them. */
    g_autofree char *demangled = cv_demangle(cv_text_of(function->name));
    cv_text text = cv_origin_of(demangled ? demangled : function->name);
    while (drop_listed(&text, namesake_suffixes) || drop_listed(&text, copy_suffixes))
        continue;
    cv_text changing = find_changing_part(text);
    if (!changing.length)
        return cv_string_pool_intern(strings, text);
    g_autoptr(GString) stem = g_string_new_len(text.start, (gssize)text.length);
    g_string_erase(stem, changing.start - text.start, (gssize)changing.length);
    return cv_string_pool_intern(strings, (cv_text){stem->str, stem->len});
}

const char *cv_path_tail(const char *path, unsigned count)
{
    if (!path)
        return NULL;
    for (const char *at = path + strlen(path); at > path; at--)
        if ((at[-1] == '/' || at[-1] == '\\') && --count == 0)
            return at;
    return path;
}
