/* Interrupts each thread at the kernel's ticks, while it uses CPU time.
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
    TICK_SIGNAL = __SIGRTMIN,
    OTHER_RESERVED_SIGNAL = __SIGRTMIN + 1,
    /* The calling thread's user and system time. It moves on only at ticks, so a timer's overrun
     * counts the ticks that fell inside one long system call. */
    TICKING_CLOCK = -4,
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
static CV_THREAD_LOCAL struct {
    bool exists;
    int id;
} timer;

static uint64_t signal_bit(int number)
{
    return (uint64_t)1 << (number - 1);
}

static void serve(void *data)
{
    const delivery *signal = data;
    if (signal->info->si_code == SI_TIMER) {
        cv_sampler_take_sample(signal->interrupted, 1 + (uint32_t)signal->info->si_overrun, period);
    } else if (cancel_handler) {
        /* It may not return, and the thread's clean-up handlers then run with this mask. */
        cv_runtime_unblock(&signal->interrupted->uc_sigmask);
        cancel_handler(TICK_SIGNAL, signal->info, signal->interrupted);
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
        sigismember(&interrupted->uc_sigmask, TICK_SIGNAL) == 1 &&
        sigismember(&interrupted->uc_sigmask, OTHER_RESERVED_SIGNAL) == 1)
        return cv_runtime_postpone(number, info, interrupted);
    /* Ticks wait for a handler that has little room left on its alternate stack. */
    const stack_t *stack = &interrupted->uc_stack;
    if (lies_on(&stack, stack->ss_sp, MIN(stack->ss_size, ROOM_FOR_NESTED_HANDLER)))
        cv_runtime_change_mask(SIG_BLOCK, &(sigset_t){{signal_bit(TICK_SIGNAL)}}, NULL);
    return false;
}

static void swap_raw_action(int number, const raw_action *action, raw_action *old)
{
    syscall(SYS_rt_sigaction, number, action, old, sizeof action->mask);
}

void cv_sampler_take_tick_signal(void)
{
    raw_action current = {0};
    swap_raw_action(TICK_SIGNAL, NULL, &current);
    if (!own_action.handler || current.handler == on_signal)
        return;
    if (current.flags & SA_SIGINFO)
        cancel_handler = current.handler;
    swap_raw_action(TICK_SIGNAL, &own_action, NULL);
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
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL};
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
    timer.exists = cv_runtime_signal_stack() && create_timer();
    if (!timer.exists)
        return false;
    /* Any tick of the first period may be the first sample, however short the thread's life. */
    int64_t chance = cv_runtime_nanoseconds(CLOCK_MONOTONIC) / 100;
    struct itimerspec times = {{0, period}, {0, 1 + chance % (period / tick) * tick}};
    syscall(SYS_timer_settime, timer.id, 0, &times, NULL);
    return true;
}

void cv_sampler_stop_ticks(void)
{
    if (timer.exists)
        syscall(SYS_timer_delete, timer.id);
    timer.exists = false;
}
