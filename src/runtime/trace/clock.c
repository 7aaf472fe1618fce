/* The time-stamp counter where it ticks at a steady rate, which is about twice as fast to read as
 * the monotonic clock that serves elsewhere. */
#include "runtime/trace/tracer.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

typedef struct {
    int64_t ticks, nanoseconds;
} instant;

bool cv_tracer_has_usual_clock = true;
static instant start;

/* The closest of a few tries, in case the thread is put aside between the two clocks. */
static instant read_both_clocks(void)
{
    instant best = {0};
    int64_t narrowest = INT64_MAX;
    for (int i = 0; i < 4; i++) {
        int64_t before = cv_tracer_ticks();
        int64_t nanoseconds = cv_runtime_nanoseconds(CLOCK_MONOTONIC);
        int64_t width = cv_tracer_ticks() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (instant){before + width / 2, nanoseconds};
        }
    }
    return best;
}

void cv_tracer_start_clock(void)
{
#ifdef __x86_64__
    const unsigned power_management = 0x80000007, invariant_counter = 1 << 8;
    unsigned a, b, c, d;
    cv_tracer_has_usual_clock =
        __get_cpuid(power_management, &a, &b, &c, &d) && (d & invariant_counter);
#endif
    start = read_both_clocks();
}

void cv_tracer_elapsed(int64_t *ticks, int64_t *nanoseconds)
{
    instant now = read_both_clocks();
    *nanoseconds = now.nanoseconds - start.nanoseconds;
    *ticks = now.ticks - start.ticks;
}
