/* Names as people write them, where a symbol or a profiler has another. */
#include "callviz/input.h"
#include "callviz/names.h"
#include "parse.h"

static void rename_to(cv_parsed_name *parsed, cv_text scope, const char *separator, cv_text base)
{
    g_autofree char *scope_copy = g_strndup(scope.start, scope.length);
    g_autofree char *base_copy = g_strndup(base.start, base.length);
    cv_name_clear(parsed);
    if (scope.length) {
        cv_name_append(parsed, cv_text_of(scope_copy));
        cv_name_separate(parsed, separator);
    }
    cv_name_append(parsed, cv_text_of(base_copy));
}

/* The part of a path that lies inside one of Python's library folders, or else the file's name,
 * with its folder if the file is a package's own. */
static cv_text path_in_package(cv_text path)
{
    const char *packages = g_strrstr_len(path.start, (gssize)path.length, "-packages/");
    const char *library = g_strrstr_len(path.start, (gssize)path.length, "/lib/python");
    const char *end = path.start + path.length, *at = NULL;
    if (packages)
        return cv_text_between(packages + strlen("-packages/"), end);
    if (library && (at = strchr(library + strlen("/lib/"), '/')))
        return cv_text_between(at + 1, end);
    unsigned parts = cv_text_ends_with(path, "/__init__.py") ? 2 : 1;
    for (at = end; at > path.start && (at[-1] != '/' || --parts);)
        at--;
    return cv_text_between(at, end);
}

/* "json.decoder", for g_free. */
static char *python_module(const char *file)
{
    g_autofree char *slashed = g_strdelimit(g_strdup(file), "\\", '/');
    cv_text path = cv_text_of(slashed);
    if (cv_text_ends_with(path, ">") && cv_scan_literal(&path, "<frozen "))
        return g_strndup(path.start, path.length - 1);
    path = path_in_package(path);
    if (cv_text_ends_with(path, "/__init__.py"))
        path.length -= strlen("/__init__.py");
    else if (cv_text_ends_with(path, ".py"))
        path.length -= strlen(".py");
    return g_strdelimit(g_strndup(path.start, path.length), "/", '.');
}

/* "<built-in method time.sleep>" or "<method 'append' of 'list' objects>". */
static void rename_built_in(cv_parsed_name *parsed, cv_text name)
{
    const char *of = cv_text_find(name, "' of '"), *objects = cv_text_find(name, "' objects>");
    if (of && objects >= of + strlen("' of '") && cv_scan_literal(&name, "<method '") &&
        of > name.start) {
        rename_to(parsed, cv_text_between(of + strlen("' of '"), objects), ".",
                  cv_text_between(name.start, of));
    } else if (cv_text_ends_with(name, ">") && cv_scan_literal(&name, "<built-in method ")) {
        name.length--;
        cv_scan_literal(&name, "builtins.");
        const char *dot = memrchr(name.start, '.', name.length), *end = name.start + name.length;
        const char *rest = cv_text_find(name, " of ");
        if (rest)
            rename_to(parsed, CV_NO_TEXT, "", cv_text_between(name.start, rest));
        else if (dot)
            rename_to(parsed, cv_text_between(name.start, dot), ".", cv_text_between(dot + 1, end));
        else
            rename_to(parsed, CV_NO_TEXT, "", name);
    }
}

bool cv_is_python_import(const cv_function *function)
{
    return (function->file && g_str_has_prefix(function->file, "<frozen importlib._bootstrap")) ||
           g_str_has_suffix(function->name, "<built-in method builtins.__import__>");
}

static void rename_python(cv_parsed_name *parsed, const cv_function *function)
{
    cv_text base = cv_name_part_text(parsed, cv_name_last_part(parsed));
    if (parsed->parts->len == 1) {
        rename_built_in(parsed, base);
    } else if (cv_is_python_import(function) && cv_text_is(base, "_find_and_load")) {
        rename_to(parsed, CV_NO_TEXT, "", cv_text_of("import"));
    } else {
        g_autofree char *named = g_strndup(parsed->text->str, cv_name_part_at(parsed, 0)->length);
        g_autofree char *module = python_module(function->file ? function->file : named);
        rename_to(parsed, cv_text_of(module), ".", base);
    }
}

/* gfortran's "__heat_MOD_relax". */
static bool rename_fortran(cv_parsed_name *parsed)
{
    cv_text name = {parsed->text->str, parsed->text->len};
    const char *middle = cv_scan_literal(&name, "__") ? cv_text_find(name, "_MOD_") : NULL;
    if (!middle || middle == name.start || !middle[strlen("_MOD_")] || parsed->parts->len > 1)
        return false;
    rename_to(parsed, cv_text_between(name.start, middle),
              "::", cv_text_of(middle + strlen("_MOD_")));
    return true;
}

cv_parsed_name cv_parse_public_name(const cv_function *function)
{
    if (function->flags & CV_FUNCTION_GROUP) {
        cv_parsed_name literal = cv_parse_name("");
        cv_name_append(&literal, cv_text_of(function->name));
        return literal;
    }
    cv_parsed_name parsed = cv_parse_name(function->name);
    if (parsed.line.length) {
        rename_python(&parsed, function);
    } else if (!rename_fortran(&parsed) && !(function->flags & CV_FUNCTION_KERNEL) &&
               !g_str_has_suffix(function->name, "@plt")) {
        const char *name = cv_libc_function_named(function->name).name;
        if (name)
            rename_to(&parsed, CV_NO_TEXT, "", cv_text_of(name));
    }
    return parsed;
}

bool cv_has_public_name(const cv_function *function)
{
    const char *colon = strchr(function->name, ':');
    return function->name[0] == '_' || (colon && g_ascii_isdigit(colon[1])) ||
           g_str_has_prefix(function->name, "cfree");
}

cv_short_name cv_public_name(const cv_function *function)
{
    return cv_short_name_take(cv_parse_public_name(function));
}

char *cv_public_name_text(const cv_function *function)
{
    cv_parsed_name parsed = cv_parse_public_name(function);
    g_array_unref(parsed.parts);
    return g_string_free(parsed.text, FALSE);
}
