/* Stands between the kernel and the program's signal actions, unseen by the program, to save before
 * a signal kills the process and to let the collectors see each signal first. */
#include "runtime/core/runtime.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LAST_SIGNAL = 64 };

/* glibc's second name for sigaction, by which a static executable can still reach it. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

/* What the program asked for, where the kernel has `dispatch`. A change goes to the spare copy, so
 * that a signal in another thread meanwhile reads a whole one. */
static struct {
    struct sigaction copies[2];
    atomic_uint current;
} wanted[LAST_SIGNAL + 1];

static int save_signal;
static atomic_bool watching;

static void dispatch(int number, siginfo_t *info, void *context);

int cv_runtime_kernel_action(int number, const struct sigaction *action, struct sigaction *old)
{
    __typeof__(&sigaction) next = CV_NEXT(sigaction);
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
    return watching &&
           (is_handler(action) || (action->sa_handler == SIG_DFL && kills_by_default(number)));
}

static int install(int number, const struct sigaction *action, struct sigaction *old)
{
    if (!needs_dispatch(number, action) || !cv_runtime_owns_process())
        return cv_runtime_kernel_action(number, action, old);
    unsigned spare = !wanted[number].current;
    wanted[number].copies[spare] = *action;
    wanted[number].current = spare;

    struct sigaction ours = *action;
    ours.sa_sigaction = dispatch;
    /* A postponed signal comes twice, so `dispatch` does the resetting. */
    ours.sa_flags = (int)((unsigned)ours.sa_flags & ~(unsigned)SA_RESETHAND) | SA_SIGINFO;
    if (!is_handler(action))
        ours.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    return cv_runtime_kernel_action(number, &ours, old);
}

void cv_runtime_watch_signal(int number)
{
    struct sigaction action;
    if (cv_runtime_kernel_action(number, NULL, &action) == 0 && action.sa_sigaction != dispatch &&
        needs_dispatch(number, &action))
        install(number, &action, NULL);
}

bool cv_runtime_is_watched(int number)
{
    struct sigaction action;
    return cv_runtime_kernel_action(number, NULL, &action) == 0 && action.sa_sigaction == dispatch;
}

static bool send_again(int number, siginfo_t *info)
{
    return syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number, info) == 0;
}

bool cv_runtime_postpone(int number, siginfo_t *info, ucontext_t *interrupted)
{
    sigset_t mask = cv_runtime_block();
    if (!send_again(number, info)) {
        cv_runtime_unblock(&mask);
        return false;
    }
    sigaddset(&interrupted->uc_sigmask, number);
    return true;
}

/* The signal strikes again as the handler returns, so a core dump shows the program as it was. */
static void die(int number, siginfo_t *info, ucontext_t *interrupted)
{
    cv_runtime_block();
    cv_runtime_save();
    cv_runtime_kernel_action(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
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
        cv_runtime_save();
}

static void dispatch(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    struct sigaction action = wanted_action(number);
    if (!cv_runtime_intercept(number, info, context)) {
        if (number == save_signal)
            cv_runtime_save();
        if (is_handler(&action)) {
            run_handler(number, &action, info, context);
            return;
        }
        if (number != save_signal && action.sa_handler == SIG_DFL)
            die(number, info, context);
    }
    errno = saved_errno;
}

void cv_runtime_watch_save_signal(void)
{
    const char *given = secure_getenv("CALLVIZ_SAVE_SIGNAL");
    long number = given ? strtol(given, NULL, 10) : 0;
    if (number >= 1 && number <= LAST_SIGNAL) {
        save_signal = (int)number;
        cv_runtime_watch_signal(save_signal);
    }
}

void cv_runtime_watch_signals(void)
{
    if (atomic_exchange(&watching, true))
        return;
    for (int number = 1; number <= LAST_SIGNAL; number++)
        cv_runtime_watch_signal(number);
}

CV_INTERPOSE int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    if (sig < 1 || sig > LAST_SIGNAL)
        return cv_runtime_kernel_action(sig, act, oact);
    struct sigaction before = wanted_action(sig), old;
    /* Our own handler can come back to us from a function that is not interposed, like sigset. */
    if (act && act->sa_sigaction == dispatch)
        act = &before;
    int result = act ? install(sig, act, &old) : cv_runtime_kernel_action(sig, NULL, &old);
    if (result == 0 && oact)
        *oact = old.sa_sigaction == dispatch ? before : old;
    return result;
}

/* The C library chooses the flags, and we take over from it. */
static sighandler_t set_handler(__typeof__(&signal) next, __typeof__(&signal) fallback, int number,
                                sighandler_t handler)
{
    sigset_t mask = cv_runtime_block();
    sighandler_t old = (next ? next : fallback)(number, handler);
    if (old != SIG_ERR && number <= LAST_SIGNAL) {
        if ((cv_any_function)old == (cv_any_function)dispatch)
            old = wanted_action(number).sa_handler;
        cv_runtime_watch_signal(number);
    }
    cv_runtime_unblock(&mask);
    return old;
}

CV_INTERPOSE sighandler_t signal(int sig, sighandler_t handler)
{
    return set_handler(CV_NEXT(signal), ssignal, sig, handler);
}

/* What `signal` means in strict ISO C. */
CV_INTERPOSE sighandler_t __sysv_signal(int sig, sighandler_t handler)
{
    return set_handler(CV_NEXT(__sysv_signal), sysv_signal, sig, handler);
}

#ifndef CV_RUNTIME_ARCHIVE
CV_INTERPOSE sighandler_t sysv_signal(int sig, sighandler_t handler)
{
    return __sysv_signal(sig, handler);
}
#endif
