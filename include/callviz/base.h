/* The vocabulary that every layer shares: ids, slices of text, errors and limits. */
#ifndef CALLVIZ_BASE_H
#define CALLVIZ_BASE_H

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* An index into one of the flat arrays. */
typedef uint32_t cv_id;
#define CV_NONE UINT32_MAX

/* A call count that the input does not give. */
#define CV_UNKNOWN UINT64_MAX

/* Bytes that someone else owns. They need not end in NUL. */
typedef struct {
    const char *start;
    size_t length;
} cv_text;

#define CV_NO_TEXT ((cv_text){NULL, 0})

static inline cv_text cv_text_of(const char *string)
{
    return (cv_text){string, string ? strlen(string) : 0};
}

static inline cv_text cv_text_between(const char *start, const char *end)
{
    return (cv_text){start, (size_t)(end - start)};
}

/* Unknown adds nothing, and the sum stops short of it. */
static inline uint64_t cv_count_add(uint64_t a, uint64_t b)
{
    if (a == CV_UNKNOWN || b == CV_UNKNOWN)
        return MIN(a, b);
    return b < CV_UNKNOWN - a ? a + b : CV_UNKNOWN - 1;
}

/* A text file built into the program. Tables of them end in a row of NULLs. */
typedef struct {
    const char *name, *text;
} cv_embedded_file;

/* Messages read "FILE:LINE: what happened; what to do". */
#define CV_ERROR g_quark_from_static_string("callviz")
typedef enum {
    CV_ERROR_FAILED, /* an input or output failed */
    CV_ERROR_USAGE,  /* the command line is wrong */
    CV_ERROR_EMPTY,  /* an input holds nothing, which may not matter among several */
    CV_ERROR_CLOSED, /* the output's reader went away, which needs no message */
} cv_error_code;

/* Sets CV_ERROR_FAILED and returns false. */
bool cv_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

enum {
    CV_MAX_LINE = 16 << 20, /* bytes in a line or a name */
    CV_MAX_DEPTH = 1000000,
    CV_MAX_INLINE_DEPTH = 2000,
    CV_MAX_FUNCTIONS = 5000000,
    CV_MAX_EDGES = 50000000,
    CV_MAX_FRAMES = 100000000,
    CV_MAX_METRICS = 256,
    CV_MAX_RUNS = 1000,
    CV_MAX_UNPACKED = 1 << 30, /* bytes held whole; streams may go on within the ratio below */
    CV_MAX_PACKING_RATIO = 1000,
    CV_MAX_NESTING = 256,
    CV_MAX_PICTURE_NODES = 2000,
    CV_MAX_PIXELS = 100000000,
};

#endif
