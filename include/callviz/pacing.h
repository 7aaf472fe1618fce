/* A program that works to a timer meets the kernel's ticks at the same few points of its work, so
 * samples that were taken at ticks may give any shares at all. */
#ifndef CALLVIZ_PACING_H
#define CALLVIZ_PACING_H

#include "callviz/model.h"

/* What is known of a run's processes. It starts as zeros. */
typedef struct {
    double cpu_seconds, wall_seconds;
    double paced_seconds;     /* sampled at ticks, in processes that slept often */
    double tick_only_seconds; /* the part of that in processes that had hardly any other samples */
} cv_pacing;

/* `tick_seconds` is the part of the process's CPU time that only ticks could sample. */
void cv_pacing_add(cv_pacing *pacing, double cpu_seconds, double tick_seconds, double wall_seconds,
                   uint64_t sleeps);
/* Warns if a notable part of the CPU time may have been in step with the ticks. */
void cv_pacing_warn(const cv_pacing *pacing, cv_profile *profile);

#endif
