/* Interrupts a thread's own code by a perf event. Its timer runs only while the thread does, and
 * unlike the kernel's tick is not in step with the program's timers. */
#include "callviz/task_clock.h"
#include "runtime/sample/sampler.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/utsname.h>

enum {
    /* Each thread draws its period from a range that holds no common frame time. */
    LEAST_PERIOD_NANOSECONDS = 4200000,
    PERIOD_RANGE_NANOSECONDS = 600000,
    /* The first signals come at nearly the same points of every thread's life, and a brief one
     * gets none. By this one they have drifted apart. */
    FIRST_USEFUL_SIGNAL = 6,
    /* The event adds about 2 microseconds to each context switch, so there must be work between. */
    FREE_SWITCHES = 2000,
    LEAST_NANOSECONDS_PER_SWITCH = 100000,
};

static CV_THREAD_LOCAL struct task_clock {
    void *_Atomic page;
    int64_t period, signals, earlier_switches;
} event;

/* Such a kernel sends the signal from a thread, by when ours may be in a system call. */
static bool is_real_time_kernel(void)
{
    struct utsname system;
    return uname(&system) != 0 || strstr(system.version, "PREEMPT_RT");
}

static int64_t count_switches(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw + usage.ru_nivcsw : 0;
}

void cv_sampler_forget_task_clock(void)
{
    event = (struct task_clock){.period = 0};
}

void cv_sampler_start_task_clock(void)
{
    if (event.period)
        return;
    int64_t chance = cv_runtime_nanoseconds(CLOCK_MONOTONIC) % PERIOD_RANGE_NANOSECONDS;
    event.period = LEAST_PERIOD_NANOSECONDS + chance;
    int descriptor = is_real_time_kernel() ? -1 : cv_task_clock_open(event.period);
    if (descriptor < 0)
        return;
    event.earlier_switches = count_switches();
    /* A mapping keeps the event alive, so the program finds no descriptor of ours to count or
     * close. Children do not inherit it. */
    void *page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, descriptor, 0);
    if (page != MAP_FAILED) {
        event.page = page;
        if (fcntl(descriptor, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()}) != 0 ||
            fcntl(descriptor, F_SETSIG, CV_TICK_SIGNAL) != 0 ||
            fcntl(descriptor, F_SETFL, O_ASYNC) != 0)
            cv_sampler_stop_task_clock();
    }
    syscall(SYS_close, descriptor);
}

bool cv_sampler_stop_task_clock(void)
{
    void *page = cv_runtime_owns_process() ? atomic_exchange(&event.page, NULL) : NULL;
    return page && munmap(page, (size_t)getpagesize()) == 0;
}

bool cv_sampler_has_task_clock(void)
{
    return event.page && event.signals >= FIRST_USEFUL_SIGNAL;
}

void cv_sampler_limit_task_clock(void)
{
    if (!event.page)
        return;
    int64_t earned = cv_runtime_nanoseconds(CLOCK_THREAD_CPUTIME_ID) / LEAST_NANOSECONDS_PER_SWITCH;
    if (count_switches() - event.earlier_switches > FREE_SWITCHES + earned)
        cv_sampler_stop_task_clock();
}

int64_t cv_sampler_count_task_clock(void)
{
    if (!event.page || ++event.signals < FIRST_USEFUL_SIGNAL)
        return 0;
    /* A sample stands for the time on both sides of it, and ticks have covered what is past. */
    return event.signals == FIRST_USEFUL_SIGNAL ? event.period / 2 : event.period;
}

bool cv_sampler_catch_lost_signal(int number, const siginfo_t *info)
{
    struct sigaction wanted;
    return number == SIGIO && info->si_code == SI_KERNEL && sigaction(SIGIO, NULL, &wanted) == 0 &&
           wanted.sa_handler == SIG_DFL && cv_sampler_stop_task_clock();
}
