/* The software perf event that paces the sampler, for it and for `callviz run`. */
#ifndef CALLVIZ_TASK_CLOCK_H
#define CALLVIZ_TASK_CLOCK_H

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A descriptor for an event that overflows after each `period` nanoseconds of the calling thread's
 * CPU time, or -1. */
static inline int cv_task_clock_open(int64_t period)
{
#ifdef PERF_ATTR_SIZE_VER7
    struct perf_event_attr event = {
        .size = sizeof event,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = (uint64_t)period,
        /* A signal that was raised inside a system call would make it fail with EINTR. */
        .exclude_kernel = 1,
        .remove_on_exec = 1,
    };
    /* A seccomp filter may kill the process for asking. */
    if (prctl(PR_GET_SECCOMP) <= 0)
        return (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
#endif
    (void)period;
    return -1;
}

#endif
