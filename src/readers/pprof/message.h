/* The protobuf wire format, and the tables of pprof's Profile message. */
#ifndef CALLVIZ_READERS_PPROF_MESSAGE_H
#define CALLVIZ_READERS_PPROF_MESSAGE_H

#include "readers/pprof/fields.h"
#include "readers/reader.h"

typedef struct {
    uint64_t number;
    bool delimited;
    uint64_t value; /* of a varint */
    cv_text bytes;  /* what is delimited; or a varint's own, which read as a packed list of one */
} cv_pprof_field;

/* A message's varint fields by number; zero where absent. */
typedef struct {
    uint64_t at[PPROF_LAST_FIELD + 1];
} cv_pprof_scalars;

/* Messages, found by their id. */
typedef struct {
    GArray *records;
    cv_index index;
} cv_pprof_table;

typedef struct {
    cv_text bytes; /* the whole fields */
    cv_pprof_scalars scalars;
    cv_text period_type;
    GArray *strings; /* of cv_text */
    cv_pprof_table mappings, locations, functions;
    uint64_t expanded; /* bytes of names and frames reached through the tables */
    bool cut;
    const char *fault; /* the first: what happened, and what to do */
} cv_pprof_file;

void cv_pprof_file_init(cv_pprof_file *file, cv_text bytes, bool cut);
void cv_pprof_file_finish(cv_pprof_file *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cv_pprof_file, cv_pprof_file_finish)

cv_probe_result cv_pprof_probe(cv_text head);

/* Records a fault, and returns false. */
bool cv_pprof_fail(cv_pprof_file *file, const char *fault);
/* Counts `size` against the limit on unpacked data. */
bool cv_pprof_expand(cv_pprof_file *file, size_t size);

/* These consume from the front, and return false at the end or after a fault. */
bool cv_pprof_next_field(cv_pprof_file *file, cv_text *message, cv_pprof_field *field);
bool cv_pprof_next_varint(cv_pprof_file *file, cv_text *packed, uint64_t *value);

cv_pprof_scalars cv_pprof_read_scalars(cv_pprof_file *file, cv_text message);

/* What is missing is a fault, unless the file was cut. It comes back empty, or as CV_NONE. */
cv_text cv_pprof_string(cv_pprof_file *file, uint64_t index);
cv_id cv_pprof_find(cv_pprof_file *file, cv_pprof_table *table, uint64_t id);
cv_text cv_pprof_message(const cv_pprof_table *table, cv_id position);

#endif
