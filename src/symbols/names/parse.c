/* Takes the decorations off a name, and tells which language's rules apply to the rest. */
#include "parse.h"

static const char *end_of(cv_text text)
{
    return text.start + text.length;
}

static const char *find(cv_text text, const char *piece)
{
    return memmem(text.start, text.length, piece, strlen(piece));
}

/* Ends `name` at `at`, and returns what was cut off. */
static cv_text cut_at(cv_text *name, const char *at)
{
    cv_text tail = cv_text_between(at, end_of(*name));
    name->length -= tail.length;
    return tail;
}

/* Cuts `@GLIBC_2.2.5` or `@@Base`, and `@plt`, which alone is returned to be kept. */
static cv_text cut_version(cv_text *name)
{
    const char *end = end_of(*name), *at = end;
    while (at > name->start && (cv_name_is_word_byte(at[-1]) || at[-1] == '.'))
        at--;
    cv_text version = cv_text_between(at, end);
    while (at > name->start && at[-1] == '@')
        at--;
    if (at == version.start || at == name->start || version.length == 0)
        return CV_NO_TEXT;
    if (cv_name_equal(version, cv_text_of("plt")))
        return cut_at(name, at);
    if (g_ascii_isupper(version.start[0]) && (version.start - at == 2 || find(version, "_")))
        cut_at(name, at);
    return CV_NO_TEXT;
}

static cv_text cut_clone_suffix(cv_text *name)
{
    static const char *const numbered[] = {"isra", "part",  "constprop", "lto_priv",    "llvm",
                                           "cold", "clone", "__uniq",    "specialized", NULL};
    static const char *const plain[] = {"cold", "localalias", NULL};
    static const char *const number[] = {"#", NULL};
    const char *bracketed = find(*name, " [clone ");
    if (bracketed)
        return cut_at(name, bracketed);

    const char *suffix = end_of(*name), *word_end = suffix, *dot;
    bool after_number = false;
    while ((dot = memrchr(name->start, '.', (size_t)(word_end - name->start))) &&
           dot > name->start) {
        cv_text word = cv_text_between(dot + 1, word_end);
        if (cv_name_among(word, after_number ? numbered : plain))
            suffix = dot;
        else if (!cv_name_among(word, number))
            break;
        after_number = suffix != dot;
        word_end = dot;
    }
    return cut_at(name, suffix);
}

static void cut_rust_hash(cv_text *name)
{
    const size_t digits = 16, length = digits + strlen("::h");
    if (name->length <= length || memcmp(end_of(*name) - length, "::h", length - digits) != 0)
        return;
    for (const char *at = end_of(*name) - digits; at < end_of(*name); at++)
        if (!g_ascii_isxdigit(*at))
            return;
    name->length -= length;
}

/* Cuts the words before a function that the compiler made for another, and returns a mark. */
static cv_text cut_role(cv_text *name)
{
    static const char *const roles[][2] = {
        {"non-virtual thunk to ", " (thunk)"},
        {"virtual thunk to ", " (thunk)"},
        {"covariant return thunk to ", " (thunk)"},
        {"TLS init function for ", " (TLS init)"},
        {"TLS wrapper function for ", " (TLS wrapper)"},
        {"transaction clone for ", " (transaction)"},
        {"global constructors keyed to ", " (static init)"},
        {"global destructors keyed to ", " (static exit)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        if (cv_name_starts(*name, roles[i][0])) {
            *name = cv_text_between(name->start + strlen(roles[i][0]), end_of(*name));
            return cv_text_of(roles[i][1]);
        }
    }
    return CV_NO_TEXT;
}

/* Makes a part of the module in `module!name` or "module`name". */
static void read_module(cv_parsed_name *parsed, cv_text *name)
{
    const char *at = name->start, *end = end_of(*name);
    while (at < end && (cv_name_is_word_byte(*at) || strchr(".+-", *at)))
        at++;
    cv_text module = cv_text_between(name->start, at);
    if (module.length == 0 || end - at < 2 || (*at != '!' && *at != '`') ||
        cv_name_equal(module, cv_text_of("operator")))
        return;
    cv_name_append(parsed, module);
    cv_name_separate(parsed, *at == '!' ? "!" : "`");
    *name = cv_text_between(at + 1, end);
}

/* `module:line:function`, where the module of a built-in function is "~". */
static bool read_python(cv_parsed_name *parsed, cv_text name)
{
    const char *end = end_of(name), *colon = memchr(name.start, ':', name.length);
    if (!colon)
        return false;
    const char *at = colon + 1;
    while (at < end && g_ascii_isdigit(*at))
        at++;
    if (at == colon + 1 || end - at < 2 || *at != ':' || g_ascii_isdigit(at[1]))
        return false;
    cv_text module = cv_text_between(name.start, colon);
    if (module.length > 0 && !cv_name_equal(module, cv_text_of("~"))) {
        cv_name_append(parsed, module);
        cv_name_separate(parsed, ":");
    }
    parsed->line = cv_text_between(colon + 1, at);
    cv_name_append(parsed, cv_text_between(at + 1, end));
    return true;
}

/* `-[Class selector:]` becomes `Class -selector:`. */
static bool read_objective_c(cv_parsed_name *parsed, cv_text name)
{
    if (!cv_name_starts(name, "-[") && !cv_name_starts(name, "+["))
        return false;
    const char *space = find(name, " "), *last = end_of(name) - 1;
    if (!space || *last != ']')
        return false;
    cv_name_append(parsed, cv_text_between(name.start + 2, space));
    cv_name_separate(parsed, " ");
    cv_name_append(parsed, (cv_text){name.start, 1});
    cv_name_append(parsed, cv_text_between(space + 1, last));
    return true;
}

/* Such as `[unknown]`, `(below main)` and `<module>`, but not Rust's `<T as Trait>::f`. */
static bool is_bracketed(cv_text name)
{
    if (name.length == 0 || !strchr("[(<{", name.start[0]))
        return false;
    const char *close = cv_name_closing_bracket(name.start, end_of(name));
    return close == end_of(name) || !cv_name_starts(cv_text_between(close + 1, end_of(name)), "::");
}

static bool read_decorated_path(cv_parsed_name *parsed, cv_text name)
{
    read_module(parsed, &name);
    cv_text role = cut_role(&name);
    cv_text stub = cut_version(&name);
    parsed->clone = cut_clone_suffix(&name);
    cut_rust_hash(&name);
    if (!cv_name_read_path(parsed, name))
        return false;
    cv_name_append(parsed, stub);
    cv_name_append(parsed, role);
    return true;
}

cv_parsed_name cv_parse_name(const char *name)
{
    cv_text text = cv_text_of(name);
    cv_parsed_name parsed = {.text = g_string_new(NULL),
                             .parts = g_array_new(FALSE, FALSE, sizeof(cv_name_part))};
    cv_name_clear(&parsed);
    if (read_objective_c(&parsed, text) || read_python(&parsed, text))
        return parsed;
    parsed.is_path = !is_bracketed(text) && read_decorated_path(&parsed, text);
    if (!parsed.is_path) {
        cv_name_clear(&parsed);
        cv_name_append(&parsed, text);
        parsed.clone = CV_NO_TEXT;
    }
    return parsed;
}

void cv_parsed_name_finish(cv_parsed_name *parsed)
{
    g_string_free(parsed->text, TRUE);
    g_array_unref(parsed->parts);
}
