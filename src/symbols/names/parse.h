/* A function's name taken apart. Every cv_text points into the name, or at a literal. */
#ifndef CALLVIZ_NAMES_PARSE_H
#define CALLVIZ_NAMES_PARSE_H

#include "callviz/names.h"

/* One step of a path: a namespace, a type, an enclosing function or the function itself. */
typedef struct {
    size_t start;       /* in the parsed name's `text`, where it runs up to the next part */
    size_t length;      /* without the separator that follows */
    cv_text arguments;  /* template arguments, without their brackets */
    cv_text parameters; /* likewise; `start` is NULL where there is no list */
    cv_text qualifiers; /* " const &" */
} cv_name_part;

typedef struct {
    GString *text; /* the short form, with its whole scope */
    GArray *parts; /* of cv_name_part: at least one, and the last is the function itself */
    cv_text clone; /* ".isra.0" or " [clone .isra.0]" */
    cv_text line;  /* from Python's module:line:function */
    bool is_path;  /* it was read as a path that may have arguments */
} cv_parsed_name;

cv_parsed_name cv_parse_name(const char *name);
cv_parsed_name cv_parse_public_name(const cv_function *function);
void cv_parsed_name_finish(cv_parsed_name *parsed);
/* Also finishes `parsed`. */
cv_short_name cv_short_name_take(cv_parsed_name parsed);

static inline cv_name_part *cv_name_part_at(const cv_parsed_name *parsed, size_t index)
{
    return &g_array_index(parsed->parts, cv_name_part, index);
}

static inline cv_name_part *cv_name_last_part(const cv_parsed_name *parsed)
{
    return cv_name_part_at(parsed, parsed->parts->len - 1);
}

static inline cv_text cv_name_part_text(const cv_parsed_name *parsed, const cv_name_part *part)
{
    return (cv_text){parsed->text->str + part->start, part->length};
}

/* Building: text is added to the last part, and a separator starts the next. */
void cv_name_clear(cv_parsed_name *parsed);
void cv_name_append(cv_parsed_name *parsed, cv_text text);
void cv_name_separate(cv_parsed_name *parsed, const char *separator);

/* Adds the parts of a C++, Rust, Go, Java or PHP name. False if it is none of those. */
bool cv_name_read_path(cv_parsed_name *parsed, cv_text name);

/* Given an opening bracket, returns its partner, or `end` if there is none. */
const char *cv_name_closing_bracket(const char *open, const char *end);

/* The length of the symbol at the start of `text` that may follow "operator", or 0. */
size_t cv_name_operator_length(cv_text text);

/* Appends types without their arguments, and with their scopes only if `qualified`. */
void cv_name_append_brief(GString *out, cv_text types, bool qualified);

static inline bool cv_name_is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || (unsigned char)byte >= 0x80;
}

static inline bool cv_name_starts(cv_text text, const char *prefix)
{
    size_t length = strlen(prefix);
    return text.length >= length && memcmp(text.start, prefix, length) == 0;
}

static inline bool cv_name_equal(cv_text a, cv_text b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.start, b.start, a.length) == 0);
}

/* Whether `text` is in `words`, which ends in NULL. A word's final '#' stands for any digits. */
bool cv_name_among(cv_text text, const char *const *words);

#endif
