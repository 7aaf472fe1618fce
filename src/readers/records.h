/* The records that callviz's runtimes write, framed as callviz/trace_format.h describes. */
#ifndef CALLVIZ_READERS_RECORDS_H
#define CALLVIZ_READERS_RECORDS_H

#include "readers/reader.h"

enum { CV_MAX_NUMBER_BYTES = 10 };

/* Reading past the end sets `overrun` and gives zeros, so a record is checked once. */
typedef struct {
    cv_text rest;
    bool overrun;
} cv_fields;

static inline uint64_t cv_take_number(cv_fields *record)
{
    uint64_t number = 0;
    for (size_t i = 0; i < MIN(record->rest.length, CV_MAX_NUMBER_BYTES); i++) {
        unsigned char byte = (unsigned char)record->rest.start[i];
        number |= (uint64_t)(byte & 0x7F) << (7 * i);
        if (byte < 0x80) {
            record->rest = cv_text_after(record->rest, i + 1);
            return number;
        }
    }
    record->overrun = true;
    return 0;
}

cv_text cv_take_text(cv_fields *record);
/* The element that the next field refers to, or NULL for none. */
void *cv_take_reference(cv_fields *record, GArray *array);
/* A thread's id and name. */
cv_id cv_take_thread(cv_fields *record, cv_profile *profile);

typedef struct {
    cv_id id; /* in the module table */
    uint64_t bias;
    bool is_executable;
} cv_loaded_module;

cv_loaded_module cv_take_module(cv_fields *record, cv_modules *modules);

typedef enum { CV_RECORD_WHOLE, CV_RECORD_CUT, CV_RECORD_DAMAGED } cv_record_state;

typedef struct {
    uint64_t kind;
    cv_fields fields; /* they last until the next read */
    size_t size;      /* in the file */
} cv_record;

/* Consumes nothing. */
cv_record_state cv_peek_record(cv_input *input, cv_record *record);

#endif
