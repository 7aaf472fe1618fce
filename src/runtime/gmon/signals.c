/* A stand-in takes the place of the default action of each deadly signal: it saves, then dies.
 * The program never sees it, so its own handlers, and its tests for SIG_DFL, work as ever. */
#include "preload.h"

#include <stddef.h>

static bool watched[NSIG];
static int requested_save;
/* The program's handlers that are to run once, after which the kernel would put SIG_DFL back. */
static struct sigaction one_shot[NSIG];

static void on_default(int number)
{
    cv_gmon_save();
    if (number == requested_save)
        return;
    cv_next()->sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(number);
}

static struct sigaction default_stand_in(void)
{
    struct sigaction action = {.sa_handler = on_default, .sa_flags = SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    return action;
}

static void on_one_shot(int number, siginfo_t *info, void *context)
{
    struct sigaction own = one_shot[number], stand_in = default_stand_in();
    cv_next()->sigaction(number, &stand_in, NULL);
    if (own.sa_flags & SA_SIGINFO)
        own.sa_sigaction(number, info, context);
    else
        own.sa_handler(number);
}

static bool is_watched(int number)
{
    return number > 0 && number < NSIG && watched[number];
}

static struct sigaction to_install(int number, struct sigaction wanted)
{
    if (wanted.sa_handler == SIG_DFL)
        return default_stand_in();
    if (wanted.sa_handler != SIG_IGN && (unsigned)wanted.sa_flags & SA_RESETHAND) {
        one_shot[number] = wanted;
        wanted.sa_sigaction = on_one_shot;
        wanted.sa_flags = (int)((unsigned)wanted.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
    }
    return wanted;
}

static struct sigaction as_seen(struct sigaction installed, const struct sigaction *own_one_shot)
{
    if (installed.sa_handler == on_default)
        return (struct sigaction){.sa_handler = SIG_DFL};
    return installed.sa_sigaction == on_one_shot ? *own_one_shot : installed;
}

static int change_action(int number, const struct sigaction *wanted, struct sigaction *old)
{
    struct sigaction earlier_one_shot = one_shot[number], action, installed;
    if (wanted)
        action = to_install(number, *wanted);
    int result = cv_next()->sigaction(number, wanted ? &action : NULL, &installed);
    if (result == 0 && old)
        *old = as_seen(installed, &earlier_one_shot);
    return result;
}

static sighandler_t change_handler(int number, sighandler_t handler, unsigned flags)
{
    struct sigaction wanted = {.sa_handler = handler, .sa_flags = (int)flags}, old;
    return change_action(number, &wanted, &old) == 0 ? old.sa_handler : SIG_ERR;
}

CV_EXPORT int sigaction(int sig, const struct sigaction *restrict act,
                        struct sigaction *restrict oact)
{
    return is_watched(sig) ? change_action(sig, act, oact) : cv_next()->sigaction(sig, act, oact);
}

CV_EXPORT sighandler_t signal(int sig, sighandler_t handler)
{
    if (!is_watched(sig))
        return cv_next()->signal(sig, handler);
    if (handler == SIG_DFL)
        return change_handler(sig, handler, 0);
    /* The C library sets the flags, as only it knows what `siginterrupt` was told. */
    struct sigaction old;
    if (change_action(sig, NULL, &old) != 0 || cv_next()->signal(sig, handler) == SIG_ERR)
        return SIG_ERR;
    return old.sa_handler;
}

/* What `signal` means under -std=c11 and the other strict modes. */
CV_EXPORT sighandler_t __sysv_signal(int sig, sighandler_t handler)
{
    if (!is_watched(sig) || handler == SIG_ERR)
        return cv_next()->sysv_signal(sig, handler);
    return change_handler(sig, handler, SA_RESETHAND | SA_NODEFER);
}

CV_EXPORT sighandler_t sysv_signal(int sig, sighandler_t handler)
{
    return __sysv_signal(sig, handler);
}

static void watch(int number)
{
    struct sigaction current;
    if (number <= 0 || number >= NSIG || cv_next()->sigaction(number, NULL, &current) != 0)
        return;
    watched[number] = true;
    change_action(number, &current, NULL);
}

/* Lets the main thread save after runaway recursion. */
static void provide_spare_stack(void)
{
    static char spare[256 << 10];
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
}

/* SIGPROF is glibc's own. */
static bool is_deadly(int number)
{
    static const int others[] = {SIGCHLD, SIGCONT, SIGURG,  SIGWINCH, SIGSTOP,
                                 SIGTSTP, SIGTTIN, SIGTTOU, SIGKILL,  SIGPROF};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (number == others[i])
            return false;
    return true;
}

void cv_signals_watch(int save_signal)
{
    requested_save = save_signal;
    provide_spare_stack();
    for (int number = 1; number < NSIG; number++)
        if (is_deadly(number) || number == save_signal)
            watch(number);
}
