/* Stands between the kernel and the program's signal actions, unseen by the program, to do two
 * things: save before a signal kills the process, and hold back a signal that arrives inside a
 * hook, so that an instrumented handler always finds the recorder whole. */
#include "runtime/trace/tracer.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { LAST_SIGNAL = 64, SIGNAL_STACK_SIZE = 256 << 10, GUARD_SIZE = 64 << 10 };

/* glibc's second name for sigaction, by which a static executable can still reach it. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

/* What the program asked for, where the kernel has `dispatch`. A change goes to the spare copy, so
 * that a signal in another thread meanwhile reads a whole one. */
static struct {
    struct sigaction copies[2];
    atomic_uint current;
} wanted[LAST_SIGNAL + 1];

static int save_signal;

static void dispatch(int number, siginfo_t *info, void *context);

static int kernel_action(int number, const struct sigaction *action, struct sigaction *old)
{
    __typeof__(&sigaction) next = CV_NEXT(CV_NEXT_SIGACTION, sigaction);
    return (next ? next : __sigaction)(number, action, old);
}

static struct sigaction wanted_action(int number)
{
    return wanted[number].copies[wanted[number].current];
}

static bool is_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static bool kills_by_default(int number)
{
    return number != SIGCHLD && number != SIGCONT && number != SIGURG && number != SIGWINCH &&
           number != SIGSTOP && number != SIGTSTP && number != SIGTTIN && number != SIGTTOU;
}

static bool needs_dispatch(int number, const struct sigaction *action)
{
    if (number == save_signal)
        return true;
    return cv_tracer_started() &&
           (is_handler(action) || (action->sa_handler == SIG_DFL && kills_by_default(number)));
}

static int install(int number, const struct sigaction *action, struct sigaction *old)
{
    if (!needs_dispatch(number, action) || !cv_tracer_owns_process())
        return kernel_action(number, action, old);
    unsigned spare = !wanted[number].current;
    wanted[number].copies[spare] = *action;
    wanted[number].current = spare;

    struct sigaction ours = *action;
    ours.sa_sigaction = dispatch;
    /* A deferred signal comes twice, so `dispatch` does the resetting. */
    ours.sa_flags = (int)((unsigned)ours.sa_flags & ~(unsigned)SA_RESETHAND) | SA_SIGINFO;
    if (!is_handler(action))
        ours.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    return kernel_action(number, &ours, old);
}

/* Takes over whatever action the kernel has now. */
static void watch(int number)
{
    struct sigaction action;
    if (kernel_action(number, NULL, &action) == 0 && action.sa_sigaction != dispatch &&
        needs_dispatch(number, &action))
        install(number, &action, NULL);
}

static uint64_t signal_bit(int number)
{
    return (uint64_t)1 << (number - 1);
}

static void add_signals(sigset_t *set, uint64_t bits)
{
    for (int number = 1; number <= LAST_SIGNAL; number++)
        if (bits & signal_bit(number))
            sigaddset(set, number);
}

sigset_t cv_tracer_block(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

void cv_tracer_unblock(const sigset_t *mask)
{
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

static bool send_again(int number, siginfo_t *info)
{
    return syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number, info) == 0;
}

/* The thread cannot go on without these being handled. */
static bool is_own_doing(int number, const siginfo_t *info)
{
    return number == SIGABRT ||
           (info->si_code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGILL ||
                                  number == SIGFPE || number == SIGTRAP || number == SIGSYS));
}

/* Leaves the signal pending and blocked until the interrupted hook ends. */
static bool defer(int number, siginfo_t *info, ucontext_t *interrupted)
{
    uint64_t deferred = cv_tracer_local.deferred;
    /* Valgrind does not honour the changed mask, so there the signal comes straight back. */
    if (!(cv_tracer_local.busy || deferred) || (deferred & signal_bit(number)) ||
        is_own_doing(number, info))
        return false;
    sigset_t mask = cv_tracer_block();
    if (!send_again(number, info)) {
        cv_tracer_unblock(&mask);
        return false;
    }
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

/* The signal strikes again as the handler returns, so a core dump shows the program as it was. */
static void die(int number, siginfo_t *info, ucontext_t *interrupted)
{
    cv_tracer_block();
    cv_tracer_save();
    kernel_action(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigdelset(&interrupted->uc_sigmask, number);
    if (!send_again(number, info))
        raise(number);
}

static void run_handler(int number, const struct sigaction *action, siginfo_t *info, void *context)
{
    if ((unsigned)action->sa_flags & (unsigned)SA_RESETHAND)
        install(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    /* Even a plain handler is passed all three by the kernel, and some count on it. */
    action->sa_sigaction(number, info, context);
    /* abort() now restores the default action, out of our sight. */
    if (number == SIGABRT)
        cv_tracer_save();
}

static void dispatch(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    struct sigaction action = wanted_action(number);
    if (!defer(number, info, context)) {
        if (number == save_signal)
            cv_tracer_save();
        if (is_handler(&action)) {
            run_handler(number, &action, info, context);
            return;
        }
        if (number != save_signal && action.sa_handler == SIG_DFL)
            die(number, info, context);
    }
    errno = saved_errno;
}

void cv_tracer_prepare_signals(void)
{
    const char *given = secure_getenv("CALLVIZ_SAVE_SIGNAL");
    long number = given ? strtol(given, NULL, 10) : 0;
    if (number >= 1 && number <= LAST_SIGNAL) {
        save_signal = (int)number;
        watch(save_signal);
    }
}

void cv_tracer_watch_signals(void)
{
    for (int number = 1; number <= LAST_SIGNAL; number++)
        watch(number);
}

CV_INTERPOSE int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    if (sig < 1 || sig > LAST_SIGNAL)
        return kernel_action(sig, act, oact);
    struct sigaction before = wanted_action(sig), old;
    /* Our own handler can come back to us from a function that is not interposed, like sigset. */
    if (act && act->sa_sigaction == dispatch)
        act = &before;
    int result = act ? install(sig, act, &old) : kernel_action(sig, NULL, &old);
    if (result == 0 && oact)
        *oact = old.sa_sigaction == dispatch ? before : old;
    return result;
}

/* The C library chooses the flags, and we take over from it. */
static sighandler_t set_handler(cv_next_function which, __typeof__(&signal) fallback, int number,
                                sighandler_t handler)
{
    __typeof__(&signal) next = CV_NEXT(which, signal);
    sigset_t mask = cv_tracer_block();
    sighandler_t old = (next ? next : fallback)(number, handler);
    if (old != SIG_ERR && number <= LAST_SIGNAL) {
        if ((cv_any_function)old == (cv_any_function)dispatch)
            old = wanted_action(number).sa_handler;
        watch(number);
    }
    cv_tracer_unblock(&mask);
    return old;
}

CV_INTERPOSE sighandler_t signal(int sig, sighandler_t handler)
{
    return set_handler(CV_NEXT_SIGNAL, ssignal, sig, handler);
}

/* What `signal` means in strict ISO C. */
CV_INTERPOSE sighandler_t __sysv_signal(int sig, sighandler_t handler)
{
    return set_handler(CV_NEXT_SYSV_SIGNAL, sysv_signal, sig, handler);
}

void *cv_tracer_add_signal_stack(void)
{
    stack_t stack;
    if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return NULL;
    char *memory = cv_tracer_map(GUARD_SIZE + SIGNAL_STACK_SIZE);
    if (memory) {
        mprotect(memory, GUARD_SIZE, PROT_NONE);
        sigaltstack(&(stack_t){.ss_sp = memory + GUARD_SIZE, .ss_size = SIGNAL_STACK_SIZE}, NULL);
    }
    return memory;
}

void cv_tracer_remove_signal_stack(void *stack)
{
    stack_t current;
    if (!stack || sigaltstack(NULL, &current) != 0)
        return;
    if (current.ss_sp != (char *)stack + GUARD_SIZE ||
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
        munmap(stack, GUARD_SIZE + SIGNAL_STACK_SIZE);
}
