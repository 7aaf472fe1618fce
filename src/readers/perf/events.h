/* perf's events, each of which is a metric. */
#ifndef CALLVIZ_READERS_PERF_EVENTS_H
#define CALLVIZ_READERS_PERF_EVENTS_H

#include "callviz/model.h"

typedef struct {
    char *name;
    cv_metric *metric; /* in perf's own counts until `cv_perf_events_close` */
    bool has_period, period_varies;
    uint64_t period;
} cv_perf_event;

typedef struct {
    cv_perf_event list[CV_MAX_METRICS];
    uint32_t count;
} cv_perf_events;

/* The metric of a sample. `period` may be CV_UNKNOWN. */
cv_metric *cv_perf_events_metric(cv_perf_events *events, cv_profile *profile, cv_text name,
                                 uint64_t period);
/* Converts to real units, chooses the default metric, and frees the list. */
void cv_perf_events_close(cv_perf_events *events, cv_profile *profile);

#endif
