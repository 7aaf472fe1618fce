#include "callviz/pacing.h"

/* Longer stretches of work hold enough ticks to even out where the first one falls. */
static const double most_seconds_per_sleep = 0.05;
static const uint64_t least_sleeps = 20;
static const double least_seconds = 0.05, least_share = 0.1, nearly_all = 0.9;

void cv_pacing_add(cv_pacing *pacing, double cpu_seconds, double tick_seconds, double wall_seconds,
                   uint64_t sleeps)
{
    pacing->cpu_seconds += cpu_seconds;
    pacing->wall_seconds = MAX(pacing->wall_seconds, wall_seconds);
    if (sleeps < least_sleeps || cpu_seconds > (double)sleeps * most_seconds_per_sleep)
        return;
    tick_seconds = MIN(tick_seconds, cpu_seconds);
    pacing->paced_seconds += tick_seconds;
    if (tick_seconds >= nearly_all * cpu_seconds)
        pacing->tick_only_seconds += tick_seconds;
}

void cv_pacing_warn(const cv_pacing *pacing, cv_profile *profile)
{
    /* In a run that is never idle, threads mostly sleep on each other, and not on a timer. */
    bool was_idle = pacing->cpu_seconds < nearly_all * pacing->wall_seconds;
    double seconds = was_idle ? pacing->paced_seconds : pacing->tick_only_seconds;
    if (seconds >= least_seconds && seconds >= least_share * pacing->cpu_seconds)
        cv_profile_warn(profile, "in-step",
                        "the program slept and woke often, and %.0f%% of its CPU time could be "
                        "sampled only at the kernel's tick; if it works to a timer, the shares in "
                        "that part can be wrong by far more than the sampling error; check them "
                        "with --with perf, or build with -finstrument-functions for the tracer",
                        100 * pacing->paced_seconds / pacing->cpu_seconds);
}
