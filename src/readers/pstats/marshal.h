/* Python's marshal data, versions 0 to 5.
 *
 * Nothing is copied: a value is a place in the bytes, and a reference is followed by reading its
 * target again. Failures are sticky. */
#ifndef CALLVIZ_READERS_PSTATS_MARSHAL_H
#define CALLVIZ_READERS_PSTATS_MARSHAL_H

#include "callviz/base.h"

typedef enum {
    CV_MARSHAL_END,      /* closes a dictionary */
    CV_MARSHAL_CONSTANT, /* None, and other values that a profile makes no use of */
    CV_MARSHAL_CODE,     /* can only be passed over */
    CV_MARSHAL_NUMBER,
    CV_MARSHAL_STRING,
    CV_MARSHAL_SEQUENCE,
    CV_MARSHAL_DICTIONARY, /* its items are keys and values in turn */
} cv_marshal_kind;

typedef struct {
    cv_marshal_kind kind;
    size_t offset; /* of its first item not yet taken */
    uint32_t left; /* items not yet taken, in a sequence */
    double number;
    uint64_t count; /* the number exactly; CV_UNKNOWN if it is no count */
    cv_text text;
} cv_marshal_value;

typedef struct {
    cv_text bytes;
    GArray *objects, *strings; /* offsets of what Python 3 and Python 2 can refer back to */
    size_t indexed;            /* those before this offset are listed */
    uint64_t expanded;         /* bytes reached through references */
    size_t code_header;        /* bytes before a code object's values; 0 until one is met */
    uint32_t code_tables;      /* values after its line number */
    bool cut;                  /* the bytes ran out */
    const char *fault;         /* or what else went wrong, with the cure */
    size_t fault_offset;
} cv_marshal;

void cv_marshal_init(cv_marshal *marshal, cv_text bytes);
void cv_marshal_finish(cv_marshal *marshal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cv_marshal, cv_marshal_finish)

/* The outermost value. Its items are not looked at yet. */
bool cv_marshal_root(cv_marshal *marshal, cv_marshal_value *root);
/* Takes the next item, which is then known to be whole. False at the end, and on failure. */
bool cv_marshal_next(cv_marshal *marshal, cv_marshal_value *container, cv_marshal_value *item);

/* Records the first fault, and returns false. */
static inline bool cv_marshal_fail(cv_marshal *marshal, size_t offset, const char *fault)
{
    if (!marshal->fault && !marshal->cut) {
        marshal->fault = fault;
        marshal->fault_offset = offset;
    }
    return false;
}

#endif
