/* The protobuf wire format, and the tables of pprof's Profile message. */
#ifndef CALLVIZ_READERS_PPROF_MESSAGE_H
#define CALLVIZ_READERS_PPROF_MESSAGE_H

#include "readers/reader.h"

/* Field numbers, from profile.proto. */
enum {
    PPROF_SAMPLE_TYPE = 1,
    PPROF_SAMPLE = 2,
    PPROF_MAPPING = 3,
    PPROF_LOCATION = 4,
    PPROF_FUNCTION = 5,
    PPROF_STRING = 6,
    PPROF_DROP_FRAMES = 7,
    PPROF_KEEP_FRAMES = 8,
    PPROF_PERIOD_TYPE = 11,
    PPROF_DEFAULT_SAMPLE_TYPE = 14,
    PPROF_LAST_FIELD = 15,
};
enum { PPROF_ID = 1 }; /* of a mapping, a location and a function */
enum { PPROF_TYPE_NAME = 1, PPROF_TYPE_UNIT = 2 };
enum { PPROF_SAMPLE_LOCATION = 1, PPROF_SAMPLE_VALUE = 2, PPROF_SAMPLE_LABEL = 3 };
enum { PPROF_LABEL_KEY = 1, PPROF_LABEL_STRING = 2, PPROF_LABEL_NUMBER = 3 };
enum {
    PPROF_MAPPING_START = 2,
    PPROF_MAPPING_LIMIT = 3,
    PPROF_MAPPING_OFFSET = 4,
    PPROF_MAPPING_FILE = 5,
    PPROF_MAPPING_BUILD_ID = 6,
};
enum { PPROF_LOCATION_MAPPING = 2, PPROF_LOCATION_ADDRESS = 3, PPROF_LOCATION_LINE = 4 };
enum { PPROF_LINE_FUNCTION = 1, PPROF_LINE_NUMBER = 2 };
enum {
    PPROF_FUNCTION_NAME = 2,
    PPROF_FUNCTION_SYSTEM_NAME = 3,
    PPROF_FUNCTION_FILE = 4,
    PPROF_FUNCTION_LINE = 5,
};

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
