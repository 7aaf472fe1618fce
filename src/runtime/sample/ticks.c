/* Interrupts each thread at the kernel's ticks, while it uses CPU time. A program that works to a
 * timer meets every tick at the same few points, so where there is a task clock, that takes over
 * outside the kernel. Inside, only a tick is safe: its signal waits for the system call to end.
 *
 * The signal is the one that glibc keeps for cancelling threads. glibc lets no program handle it,
 * block it or wait for it, so every signal and mask of the program's stays its own. */
#include "runtime/sample/sampler.h"

#include <errno.h>
#include <pthread.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    OTHER_RESERVED_SIGNAL = __SIGRTMIN + 1,
    /* The calling thread's user and system time. It moves on only at ticks, so a timer's overrun
     * counts the ticks that fell inside one long system call. */
    TICKING_CLOCK = -4,
    TICKING_USER_CLOCK = -3,
    /* A task clock is dear to a brief thread, so later ones get theirs once they prove busy. */
    FIRST_THREADS = 256,
    BUSY_THREAD_TICKS = 4,
    WANTED_PERIOD_NANOSECONDS = 4000000,
    ROOM_FOR_NESTED_HANDLER = 16 << 10,
};

typedef void signal_handler(int number, siginfo_t *info, void *context);

typedef struct {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} raw_action;

typedef struct {
    siginfo_t *info;
    ucontext_t *interrupted;
} delivery;

static int64_t tick, period;
static raw_action own_action;
static signal_handler *_Atomic cancel_handler;
static atomic_ulong thread_count;
static CV_THREAD_LOCAL struct timer {
    bool exists;
    int id;
    int64_t interval, ticks;
    int64_t system_seen, system_charged; /* readings of the system time, beside a task clock */
} timer;

static uint64_t signal_bit(int number)
{
    return (uint64_t)1 << (number - 1);
}

static void set_timer(int64_t first, int64_t interval)
{
    timer.interval = interval;
    syscall(SYS_timer_settime, timer.id, 0, &(struct itimerspec){{0, interval}, {0, first}}, NULL);
}

static int64_t read_system_time(void)
{
    return cv_runtime_nanoseconds(TICKING_CLOCK) - cv_runtime_nanoseconds(TICKING_USER_CLOCK);
}

/* 0 unless this tick fell in the kernel, and a period's worth of them has. */
static int64_t weigh_kernel_tick(void)
{
    int64_t now = read_system_time(), owed = now - timer.system_charged;
    bool was_in_kernel = now - timer.system_seen >= tick / 2;
    timer.system_seen = now;
    if (!was_in_kernel || owed <= period - tick)
        return 0;
    timer.system_charged = now;
    return owed;
}

static int64_t weigh_tick(int overrun)
{
    if (cv_sampler_has_task_clock())
        return weigh_kernel_tick();
    int64_t weight = (1 + overrun) * timer.interval;
    if (timer.exists && timer.interval != period)
        set_timer(period, period);
    if (timer.exists && ++timer.ticks == BUSY_THREAD_TICKS)
        cv_sampler_start_task_clock();
    return weight;
}

static int64_t weigh_task_clock(void)
{
    bool had_taken_over = cv_sampler_has_task_clock();
    int64_t weight = cv_sampler_count_task_clock();
    if (!had_taken_over && cv_sampler_has_task_clock()) {
        timer.system_seen = timer.system_charged = read_system_time();
        /* Only by seeing every tick can we tell which of them fell in the kernel. */
        set_timer(tick, tick);
    }
    return weight;
}

static void serve(void *data)
{
    const delivery *signal = data;
    bool is_tick = signal->info->si_code == SI_TIMER;
    if (is_tick || signal->info->si_code == POLL_IN) {
        int64_t weight = is_tick ? weigh_tick(signal->info->si_overrun) : weigh_task_clock();
        cv_sampler_limit_task_clock();
        if (weight)
            cv_sampler_take_sample(signal->interrupted, (cv_sample_weight){weight, is_tick});
    } else if (cancel_handler) {
        /* It may not return, and the thread's clean-up handlers then run with this mask. */
        cv_runtime_unblock(&signal->interrupted->uc_sigmask);
        cancel_handler(CV_TICK_SIGNAL, signal->info, signal->interrupted);
    }
}

/* A fault in the unwinder would otherwise be delivered over the frame that we have just left. The
 * kernel puts the program's stack back as the handler returns. */
static void serve_on_own_stack(void *data)
{
    stack_t own = {.ss_sp = cv_runtime_signal_stack(), .ss_size = CV_SIGNAL_STACK_SIZE};
    cv_runtime_kernel_stack(&own, NULL);
    serve(data);
}

static bool lies_on(const void *address, const void *stack, size_t size)
{
    return (uintptr_t)address - (uintptr_t)stack < size;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    int saved_errno = errno;
    delivery signal = {info, context};
    char *own = cv_runtime_signal_stack();
    if (!own || lies_on(&signal, own, CV_SIGNAL_STACK_SIZE))
        serve(&signal);
    else /* the program's alternate stack may be small */
        cv_sampler_call_on_stack(&signal, serve_on_own_stack, own + CV_SIGNAL_STACK_SIZE);
    errno = saved_errno;
}

bool cv_sampler_make_way(int number, siginfo_t *info, ucontext_t *interrupted)
{
    /* A signal that interrupts our handler waits, so that its own sees the program's registers. */
    if ((number == SIGPROF || number == SIGVTALRM) &&
        sigismember(&interrupted->uc_sigmask, CV_TICK_SIGNAL) == 1 &&
        sigismember(&interrupted->uc_sigmask, OTHER_RESERVED_SIGNAL) == 1)
        return cv_runtime_postpone(number, info, interrupted);
    /* Ticks wait for a handler that has little room left on its alternate stack. */
    const stack_t *stack = &interrupted->uc_stack;
    if (lies_on(&stack, stack->ss_sp, MIN(stack->ss_size, ROOM_FOR_NESTED_HANDLER)))
        cv_runtime_change_mask(SIG_BLOCK, &(sigset_t){{signal_bit(CV_TICK_SIGNAL)}}, NULL);
    return false;
}

static void swap_raw_action(int number, const raw_action *action, raw_action *old)
{
    syscall(SYS_rt_sigaction, number, action, old, sizeof action->mask);
}

void cv_sampler_take_tick_signal(void)
{
    raw_action current = {0};
    swap_raw_action(CV_TICK_SIGNAL, NULL, &current);
    if (!own_action.handler || current.handler == on_signal)
        return;
    if (current.flags & SA_SIGINFO)
        cancel_handler = current.handler;
    swap_raw_action(CV_TICK_SIGNAL, &own_action, NULL);
}

/* The first call installs glibc's handler, which ignores ticks until ours is back. */
CV_INTERPOSE int pthread_cancel(pthread_t th)
{
    int error = CV_NEXT(pthread_cancel)(th);
    cv_sampler_take_tick_signal();
    return error;
}

static bool create_timer(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = CV_TICK_SIGNAL};
    event._sigev_un._tid = gettid();
    return syscall(SYS_timer_create, TICKING_CLOCK, &event, &timer.id) == 0;
}

int64_t cv_sampler_prepare_ticks(void)
{
    struct timespec resolution;
    if (clock_getres(TICKING_CLOCK, &resolution) != 0 || !create_timer())
        return 0;
    syscall(SYS_timer_delete, timer.id);
    tick = resolution.tv_nsec;
    period = MAX(1, (WANTED_PERIOD_NANOSECONDS + tick / 2) / tick) * tick;

    /* Only an action that the C library has installed shows how to return from a handler. */
    struct sigaction any;
    cv_runtime_kernel_action(SIGSEGV, NULL, &any);
    cv_runtime_kernel_action(SIGSEGV, &any, NULL);
    swap_raw_action(SIGSEGV, NULL, &own_action);
    own_action.handler = on_signal;
    own_action.flags &= ~(unsigned long)(SA_RESETHAND | SA_NODEFER);
    own_action.flags |= SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    /* These two are meant for the running thread. Blocked, they would wake one that sleeps. */
    own_action.mask = ~(signal_bit(SIGPROF) | signal_bit(SIGVTALRM));
    cv_sampler_take_tick_signal();
    return period;
}

bool cv_sampler_start_ticks(void)
{
    timer = (struct timer){0};
    timer.exists = cv_runtime_signal_stack() && create_timer();
    if (!timer.exists)
        return false;
    if (thread_count++ < FIRST_THREADS)
        cv_sampler_start_task_clock();
    /* Any tick of the first period may be the first sample, however short the thread's life. */
    int64_t chance = cv_runtime_nanoseconds(CLOCK_MONOTONIC) / 100;
    set_timer(1 + chance % (period / tick) * tick, period);
    return true;
}

void cv_sampler_stop_ticks(void)
{
    if (timer.exists)
        syscall(SYS_timer_delete, timer.id);
    timer.exists = false;
    cv_sampler_stop_task_clock();
    cv_sampler_forget_task_clock();
    /* If the signal is blocked, some of the task clock's are still waiting. */
    uint64_t ours = signal_bit(CV_TICK_SIGNAL);
    while (syscall(SYS_rt_sigtimedwait, &ours, NULL, &(struct timespec){0}, sizeof ours) > 0)
        continue;
}
