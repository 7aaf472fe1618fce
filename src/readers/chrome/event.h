/* The events of a trace, as they are written. */
#ifndef CALLVIZ_READERS_CHROME_EVENT_H
#define CALLVIZ_READERS_CHROME_EVENT_H

#include "readers/reader.h"

typedef struct {
    bool is_given;
    int64_t nanoseconds; /* under 2^62 either way, so that two can be added */
} cv_chrome_time;

/* Members are named after their keys. Strings are interned, and NULL if missing. */
typedef struct {
    const char *ph, *name, *cat, *pid, *tid;
    cv_chrome_time ts, dur;
    struct {
        const char *detail, *name, *average;
    } args;
} cv_chrome_event;

typedef void cv_chrome_take(void *data, const cv_chrome_event *event);

/* Hands on each event in turn, and warns if the input is cut short. */
bool cv_chrome_read_events(cv_reading *reading, cv_chrome_take *take, void *data, GError **error);

#endif
