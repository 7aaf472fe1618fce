#define _GNU_SOURCE
#include <time.h>

/* Neither inlined, nor left by a tail call, so that it is on the stack whenever it is at work. */
#define FRAME __attribute__((noinline, noipa, optimize("no-optimize-sibling-calls")))

__attribute__((no_instrument_function)) static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define cpu_seconds() read_clock(CLOCK_THREAD_CPUTIME_ID)
#define FOR_SECONDS(seconds) for (double end = cpu_seconds() + (seconds); cpu_seconds() < end;)

/* Uses this much CPU time in the function that holds it, however fast or busy the machine is. It
 * seldom reads the CPU clock, as that invites the scheduler to switch threads between its ticks. */
#define BURN(seconds)                                                                              \
    for (double end = cpu_seconds() + (seconds), left; (left = end - cpu_seconds()) > 0;)          \
        for (left += read_clock(CLOCK_MONOTONIC); read_clock(CLOCK_MONOTONIC) < left;)             \
            for (volatile int spins = 0; spins < 5000; spins++)                                    \
    continue
