/* One line of a home-made trace log. */
#ifndef CALLVIZ_READERS_TRACE_LOG_LINE_H
#define CALLVIZ_READERS_TRACE_LOG_LINE_H

#include "callviz/input.h"

typedef struct {
    uint64_t whole;
    double fraction;
    bool has_fraction;
    size_t length; /* in characters; 0 where the line has no time */
} cv_log_time;

typedef struct {
    bool is_exit;
    bool after_output;         /* a one-letter form that follows other text, so it may be chance */
    uint64_t function, caller; /* `caller` is 0 where it is not given */
    cv_log_time time;
} cv_log_line;

typedef enum {
    CV_LOG_OUTPUT, /* the program's own */
    CV_LOG_BROKEN, /* starts as an event does */
    CV_LOG_EVENT,
} cv_log_line_kind;

cv_log_line_kind cv_log_line_parse(cv_text text, cv_log_line *line);

#endif
