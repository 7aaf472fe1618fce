/* The line that opens a sample. `perf script -F` can leave out any of its fields:
 *
 *     comm pid/tid [cpu] misc time: period event: details ip symbol+offset (object) */
#ifndef CALLVIZ_READERS_PERF_SAMPLE_LINE_H
#define CALLVIZ_READERS_PERF_SAMPLE_LINE_H

#include "callviz/input.h"

/* The surest sign that a line opens a sample. A thread's name alone could be any text. */
typedef enum {
    CV_PERF_UNMARKED,
    CV_PERF_HAS_EVENT,
    CV_PERF_HAS_TIME,
} cv_perf_mark;

enum { CV_PERF_COMM_LENGTH = 15 };

typedef struct {
    cv_perf_mark mark;
    cv_text comm, event;
    int64_t pid, tid; /* -1 when absent */
    uint64_t period;  /* CV_UNKNOWN when absent */
    cv_text frame;    /* "ip symbol (object)", in a recording without call chains */
    bool is_record;   /* a PERF_RECORD_ line, which is no sample */
} cv_perf_sample_line;

cv_perf_sample_line cv_perf_parse_sample_line(cv_text line);

/* Whether the line, parsed as `sample`, holds a frame and nothing before it. */
bool cv_perf_is_lone_frame(cv_text line, const cv_perf_sample_line *sample);

#endif
