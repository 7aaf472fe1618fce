/* Streams JSON into structs, as a table of their fields directs. Unknown keys are skipped. */
#ifndef CALLVIZ_READERS_JSON_SHAPES_H
#define CALLVIZ_READERS_JSON_SHAPES_H

#include "readers/reader.h"

typedef enum {
    CV_JSON_UNSAID,
    CV_JSON_FALSE,
    CV_JSON_TRUE,
} cv_json_truth;

/* With the member's type, and its value when it is null or missing. */
typedef enum {
    CV_JSON_STRING, /* const char *, interned in the profile; NULL, also when empty */
    CV_JSON_NUMBER, /* double; NAN */
    CV_JSON_COST,   /* the same, and not negative */
    CV_JSON_COUNT,  /* uint64_t; CV_UNKNOWN */
    CV_JSON_TRUTH,  /* cv_json_truth; CV_JSON_UNSAID */
    CV_JSON_SCALAR, /* whatever `store` makes of a string or a number; zeros */
    CV_JSON_OBJECT, /* a struct, with every member missing */
    CV_JSON_LIST,   /* GArray *; NULL */
} cv_json_type;

typedef struct cv_json_shape cv_json_shape;

/* One table may serve two formats. A fault counts only against the format that has the field. */
enum { CV_JSON_DIALECTS = 2 };

typedef struct {
    const char *key; /* NULL ends a table */
    size_t offset;
    const cv_json_shape *shape;
    unsigned dialect; /* at the top level: from 1, or 0 for a field that all have */
} cv_json_field;

struct cv_json_shape {
    cv_json_type type;
    size_t size;
    const cv_json_field *fields;  /* an object's */
    const cv_json_shape *element; /* a list's */
    size_t limit;                 /* on a list's length */
    /* If set, a list's objects go here and are not kept. `fault` is NULL for a sound one. */
    void (*take)(void *top, void *element, const char *fault);
    void (*store)(cv_profile *profile, cv_text text, void *place); /* a scalar's */
    bool may_stay_open; /* as the whole document, this list needs no closing bracket */
    bool is_lenient;    /* a value of another type counts as missing */
};

extern const cv_json_shape cv_json_string, cv_json_number, cv_json_count;

/* clang-format off */
#define CV_JSON_FIELD(type, member, shape) {#member, offsetof(type, member), &(shape), 0}
#define CV_JSON_OBJECT_OF(record, table) \
    {.type = CV_JSON_OBJECT, .size = sizeof(record), .fields = (table)}
#define CV_JSON_LIST_OF(item, most) \
    {.type = CV_JSON_LIST, .size = sizeof(GArray *), .element = &(item), .limit = (most)}
/* clang-format on */

typedef struct {
    GPtrArray *lists;                 /* owns them all */
    GError *faults[CV_JSON_DIALECTS]; /* the first value of a wrong type */
    bool cut_short;                   /* lists then hold their finished elements only */
} cv_json_result;

/* Fills `top`, an object or list of that shape. It fails on bad syntax or past a limit. The input's
 * line number is right inside `take`. */
bool cv_json_parse(cv_reading *reading, const cv_json_shape *shape, void *top,
                   cv_json_result *result, GError **error);
/* The same for a table of one format. It also fails on a value of a wrong type, and warns of a cut.
 * Afterwards the input has no line number. */
bool cv_json_read(cv_reading *reading, const cv_json_shape *shape, void *top,
                  cv_json_result *result, GError **error);
void cv_json_result_finish(cv_json_result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cv_json_result, cv_json_result_finish)

static inline uint32_t cv_json_length(const GArray *list)
{
    return list ? list->len : 0;
}

#endif
