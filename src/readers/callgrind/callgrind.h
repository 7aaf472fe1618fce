/* The state of a reading of the Callgrind format, shared by the files of this folder. */
#ifndef CALLVIZ_READERS_CALLGRIND_H
#define CALLVIZ_READERS_CALLGRIND_H

#include "readers/reader.h"

enum {
    CV_CG_MAX_POSITIONS = 3 /* instr, bb and line */
};

typedef enum {
    CV_CG_OTHER,
    CV_CG_VALGRIND,
    CV_CG_XDEBUG,
} cv_cg_dialect;

typedef enum {
    CV_CG_OBJECT,
    CV_CG_FILE,
    CV_CG_FUNCTION,
} cv_cg_name_kind;

typedef struct {
    const char *text; /* interned; NULL when unknown */
    bool is_nested;   /* a level of recursion below the first: "f'2" */
} cv_cg_name;

typedef struct cv_cg_function {
    const char *object, *file, *name;
    cv_id id;
    bool has_entry;                          /* an "fn=" line, and costs under it */
    bool has_stated_object, has_stated_file; /* by some call to it */
} cv_cg_function;

typedef struct {
    cv_index aliases_index, functions_index;
    struct cv_cg_alias *aliases;
    cv_cg_function *functions;
    uint32_t alias_count;
    GHashTable *last_by_name; /* for Xdebug: function ids plus one, by interned name */
} cv_cg_names;

/* Where cost goes. */
typedef struct {
    cv_cg_name object, file, function;
} cv_cg_place;

/* One dump of one thread. Costs are in the file's own counts until the end. */
typedef struct {
    cv_id thread;
    unsigned position_count, line_position; /* the latter is past the former without lines */
    unsigned event_count;
    cv_metric *metrics[CV_MAX_METRICS];
    double sum, summary; /* of the first event; `summary` is NaN until it is seen */
    bool is_closed;      /* its last line has been seen */
} cv_cg_part;

typedef struct {
    bool is_due;   /* the next cost line belongs to this call */
    bool is_begun; /* by a "cfn=" line */
    bool is_usable;
    cv_cg_place target;
    bool has_object, has_file, has_function;
    uint64_t count, line;
    cv_id callee; /* of the last one that was added */
} cv_cg_call;

typedef struct {
    cv_reading *reading;
    cv_cg_dialect dialect;
    bool borrows_header;    /* it names Xdebug, but its calls are not written as Xdebug's */
    GPtrArray *definitions; /* what follows each "event:" */
    cv_cg_names names;
    cv_cg_part part;

    cv_cg_place place; /* its file is the function's own */
    cv_cg_name source; /* the file of the code at hand, which may be inlined */
    bool has_function;
    cv_id function; /* CV_NONE until the function has a cost line */
    cv_cg_call call;
    uint64_t positions[CV_CG_MAX_POSITIONS];

    double costs[CV_MAX_METRICS]; /* of the last cost line */
    /* The current function's own cost at no line, and the rest of its total, so far. */
    double without_line[CV_MAX_METRICS], rest[CV_MAX_METRICS];
    bool has_counts, has_levels, has_relative_costs;
    bool has_command, has_more_header; /* Cachegrind writes "cmd:", but no version or the like */
} cv_cg_reader;

static inline bool cv_cg_scan_number(cv_text *text, uint64_t *value)
{
    return cv_text_starts_with(*text, "0x") ? cv_scan_hex(text, value) : cv_scan_count(text, value);
}

/* names.c */

/* Reads "name", "(id) name" or "(id)". Returns false for an id that was never defined. */
bool cv_cg_read_name(cv_cg_reader *reader, cv_cg_name_kind kind, cv_text text, cv_cg_name *name);
cv_id cv_cg_function_at(cv_cg_reader *reader, const cv_cg_place *place);
cv_id cv_cg_callee(cv_cg_reader *reader);
void cv_cg_names_finish(cv_cg_names *names);

/* namesakes.c */

/* Joins the functions that a writer's habits have split. */
void cv_cg_join_namesakes(cv_cg_reader *reader);

/* costs.c */

void cv_cg_read_cost_line(cv_cg_reader *reader, cv_text line);
/* Most of a large file is runs of cost lines like "+5 * 12". After a cost line, this reads any such
 * run straight from the input's buffer, and stops at the first line that needs more care. */
void cv_cg_read_plain_lines(cv_cg_reader *reader);
/* What the line would add to the sum of the first event. */
double cv_cg_own_cost(const cv_cg_reader *reader, cv_text line);
/* Whether the line is too short to be whole. */
bool cv_cg_lacks_costs(const cv_cg_reader *reader, cv_text line);
/* Whether the last call's cost is a digit or more short of what its callee's entries hold. */
bool cv_cg_last_call_is_short(const cv_cg_reader *reader);
/* `text` follows "calls=". */
void cv_cg_read_call(cv_cg_reader *reader, cv_text text);
/* Gives the current function's sums to the profile. Call it before its place or part changes. */
void cv_cg_flush(cv_cg_reader *reader);

/* parts.c */

/* Reads "key: value". Fails only on what makes the rest unreadable. */
bool cv_cg_read_header(cv_cg_reader *reader, cv_text key, cv_text value, GError **error);
/* Whether the file has said that more of this part is to come. */
bool cv_cg_part_is_short(const cv_cg_reader *reader);

/* events.c */

/* Adds the derived events, and converts all to real units. */
void cv_cg_settle_events(cv_cg_reader *reader);

#endif
