/* Holds back a signal that arrives inside a hook, so that an instrumented handler always finds the
 * recorder whole. */
#include "runtime/trace/tracer.h"

#include <pthread.h>

enum { MAX_SIGNALS = 64 };

static uint64_t signal_bit(int number)
{
    return (uint64_t)1 << (number - 1);
}

static void add_signals(sigset_t *set, uint64_t bits)
{
    for (int number = 1; number <= MAX_SIGNALS; number++)
        if (bits & signal_bit(number))
            sigaddset(set, number);
}

/* The thread cannot go on without these being handled. */
static bool is_own_doing(int number, const siginfo_t *info)
{
    return number == SIGABRT ||
           (info->si_code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGILL ||
                                  number == SIGFPE || number == SIGTRAP || number == SIGSYS));
}

bool cv_tracer_defer(int number, siginfo_t *info, ucontext_t *interrupted)
{
    uint64_t deferred = cv_tracer_local.deferred;
    /* Valgrind does not honour the changed mask, so there the signal comes straight back. */
    if (!(cv_tracer_local.busy || deferred) || (deferred & signal_bit(number)) ||
        is_own_doing(number, info) || !cv_runtime_postpone(number, info, interrupted))
        return false;
    cv_tracer_local.deferred |= signal_bit(number);
    add_signals(&interrupted->uc_sigmask, cv_tracer_local.deferred);
    return true;
}

void cv_tracer_deliver_deferred(void)
{
    sigset_t set;
    sigemptyset(&set);
    add_signals(&set, atomic_exchange(&cv_tracer_local.deferred, 0));
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}
