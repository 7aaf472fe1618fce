/* Finding the way through nested types, where '<' and '>' are not always brackets. */
#include "parse.h"

static bool matches_word(cv_text text, const char *word)
{
    size_t at = 0;
    while (at < text.length && word[at] != '#' && word[at] == text.start[at])
        at++;
    if (word[at] != '#')
        return word[at] == '\0' && at == text.length;
    size_t digits = at;
    while (at < text.length && g_ascii_isdigit(text.start[at]))
        at++;
    return at > digits && at == text.length;
}

bool cv_name_among(cv_text text, const char *const *words)
{
    for (; *words; words++)
        if (matches_word(text, *words))
            return true;
    return false;
}

size_t cv_name_operator_length(cv_text text)
{
    static const char *const longest_first[] = {
        "<=>", "<<=", ">>=", "->*", "()", "[]", "<<", ">>", "<=", ">=", "==", "!=", "&&",
        "||",  "++",  "--",  "->",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(longest_first); i++)
        if (cv_name_starts(text, longest_first[i]))
            return strlen(longest_first[i]);
    return text.length > 0 && strchr("+-*/%^&|~!=<>,", text.start[0]) ? 1 : 0;
}

static bool follows_operator_keyword(const char *start, const char *at)
{
    const ptrdiff_t length = sizeof "operator" - 1;
    return at - start > length && memcmp(at - length, "operator", (size_t)length) == 0 &&
           !cv_name_is_word_byte(at[-length - 1]);
}

/* How many bytes, from the '<' or '>' at `at`, belong to an operator. 0 for a bracket. */
static size_t comparison_length(const char *start, const char *at, const char *end)
{
    cv_text rest = cv_text_between(at, end);
    if (follows_operator_keyword(start, at))
        return cv_name_operator_length(rest);
    if (*at == '>')
        return at[-1] == '-' || cv_name_starts(rest, ">=");
    bool spaced = at[-1] == ' ' && (cv_name_starts(rest, "< ") || cv_name_starts(rest, "<< "));
    bool compares = at[-1] == ')' || spaced || cv_name_starts(rest, "<=");
    return compares ? cv_name_operator_length(rest) : 0;
}

const char *cv_name_closing_bracket(const char *open, const char *end)
{
    /* Other brackets always pair up, so angles inside them need not be counted. */
    size_t angles = *open == '<', others = *open != '<';
    for (const char *at = open + 1; at < end; at++) {
        if (*at == '(' || *at == '[' || *at == '{') {
            others++;
        } else if (*at == ')' || *at == ']' || *at == '}') {
            others -= others > 0;
        } else if ((*at == '<' || *at == '>') && others == 0) {
            size_t length = comparison_length(open, at, end);
            if (length > 0)
                at += length - 1;
            else
                angles = *at == '<' ? angles + 1 : angles - 1;
        }
        if (angles == 0 && others == 0)
            return at;
    }
    return end;
}

void cv_name_append_brief(GString *out, cv_text types, bool qualified)
{
    const char *end = types.start + types.length;
    size_t word = out->len;
    for (const char *at = types.start; at < end; at++) {
        cv_text rest = cv_text_between(at, end);
        bool attached = out->len > word;
        if (cv_name_starts(rest, "decltype(nullptr)")) {
            g_string_append(out, "nullptr_t");
            at += strlen("decltype(nullptr)") - 1;
        } else if (*at == '<' || (*at == '(' && attached) || cv_name_starts(rest, "[abi:") ||
                   cv_name_starts(rest, "(anonymous namespace)")) {
            at = MIN(cv_name_closing_bracket(at, end), end - 1);
        } else if (cv_name_starts(rest, "::") && !qualified) {
            g_string_truncate(out, word);
            at++;
        } else if (cv_name_starts(rest, " const::")) {
            at += strlen(" const") - 1;
        } else {
            g_string_append_c(out, *at);
            if (!cv_name_is_word_byte(*at) && !strchr("{#}", *at))
                word = out->len;
        }
    }
    while (out->len > 0 && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
}
