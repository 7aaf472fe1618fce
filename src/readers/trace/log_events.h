/* A home-made trace log, held whole: no address has a name until all of them have been seen. */
#ifndef CALLVIZ_READERS_TRACE_LOG_EVENTS_H
#define CALLVIZ_READERS_TRACE_LOG_EVENTS_H

#include "load_address.h"

enum { CV_MAX_LOG_EVENTS = 100000000 };

typedef struct {
    cv_id function, caller; /* indices of addresses; `caller` may be CV_NONE */
    double elapsed;         /* since the event before, in the log's own unit */
    bool is_exit;
} cv_log_event;

typedef struct {
    GArray *events;    /* of cv_log_event */
    GArray *addresses; /* of cv_log_address */
    bool has_exits, has_callers;
    bool has_times;          /* time passes in it */
    double seconds_per_unit; /* 0 if the times do not show their unit */
} cv_log;

/* Reads all the events and names their addresses. Call `cv_log_finish` whatever it returns. */
bool cv_log_read(cv_log *log, cv_reading *reading, GError **error);
void cv_log_finish(cv_log *log);

#endif
