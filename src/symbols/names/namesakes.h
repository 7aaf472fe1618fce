/* Functions whose labels are still alike. */
#ifndef CALLVIZ_NAMES_NAMESAKES_H
#define CALLVIZ_NAMES_NAMESAKES_H

#include "parse.h"

enum { MAX_HINTS = 3 };

/* A brief form of arguments, shown after a part of the name. */
typedef struct {
    size_t level; /* of the part: 0 is the function itself, 1 its innermost scope */
    const char *open, *close;
    char *text;
} hint;

typedef struct {
    const cv_function *function;
    cv_parsed_name parsed;
    size_t depth; /* how many levels of scope are shown */
    hint hints[MAX_HINTS];
    size_t hint_count;
    char *place;  /* the file or module, shown before the scope */
    char *suffix; /* shown after the base */
    char *label;  /* the scope and base as they stand */
    size_t base;  /* where in `label` the base starts */
} entry;

typedef struct {
    entry **members;
    size_t count;
} group;

static inline const cv_name_part *part_at_level(const entry *member, size_t level)
{
    size_t count = member->parsed.parts->len;
    return level < count ? cv_name_part_at(&member->parsed, count - 1 - level) : NULL;
}

typedef cv_text part_field(const entry *member, size_t level);

static inline bool differ(group namesakes, part_field *field, size_t level)
{
    cv_text first = field(namesakes.members[0], level);
    for (size_t i = 1; i < namesakes.count; i++)
        if (!cv_name_equal(first, field(namesakes.members[i], level)))
            return true;
    return false;
}

/* The number of parts that every member has. */
static inline size_t shared_levels(group namesakes)
{
    size_t levels = SIZE_MAX;
    for (size_t i = 0; i < namesakes.count; i++)
        levels = MIN(levels, namesakes.members[i]->parsed.parts->len);
    return levels;
}

/* Gives each member one more hint, if their arguments or parameters differ. */
void cv_namesakes_add_arguments(group namesakes);

#endif
