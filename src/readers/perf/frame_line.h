/* One line of a call chain: "ip symbol+offset (object)", of which only the address is required. */
#ifndef CALLVIZ_READERS_PERF_FRAME_LINE_H
#define CALLVIZ_READERS_PERF_FRAME_LINE_H

#include "readers/reader.h"

typedef struct {
    uint64_t address;
    uint64_t offset;      /* in the symbol, or CV_UNKNOWN */
    cv_text symbol, path; /* empty when unknown */
    bool has_object;      /* if only as "[unknown]" */
    bool is_inlined, is_kernel;
} cv_perf_frame_line;

bool cv_perf_parse_frame(cv_text text, cv_perf_frame_line *frame);

static inline bool cv_perf_is_frame(cv_text line)
{
    return cv_perf_parse_frame(line, &(cv_perf_frame_line){0});
}

/* An object's path, without the note that it was deleted. */
cv_text cv_perf_path_of(cv_text object);

#endif
