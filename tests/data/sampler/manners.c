/* Programs that check their own signals, masks and timers. The first argument chooses one. */
#include "burn.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int handled, astray;
static char *stack, *page;
static size_t stack_size;

FRAME static void work(void)
{
    BURN(0.1);
}

static void count(int number)
{
    handled++;
}

static void *sleeper(void *unused)
{
    for (;;)
        astray += sleep(1000) != 0;
}

/* A handler that had interrupted the sampler's would find the mask changed. */
static void check_context(int number, siginfo_t *info, void *context)
{
    handled++;
    astray += sigismember(&((ucontext_t *)context)->uc_sigmask, SIGUSR1);
}

static void cpu_timers(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, sleeper, NULL);
    work();
    for (int i = 0; i < 2; i++) {
        struct sigaction action = {.sa_sigaction = check_context, .sa_flags = SA_SIGINFO};
        sigaction(i ? SIGPROF : SIGVTALRM, &action, NULL);
        setitimer(i ? ITIMER_PROF : ITIMER_VIRTUAL, &(struct itimerval){{0, 10000}, {0, 10000}},
                  NULL);
        for (handled = 0; handled < 15;)
            continue;
        setitimer(i ? ITIMER_PROF : ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
    }
    assert(!astray);
}

static void notify(union sigval unused)
{
    handled++;
}

static void posix_timers(void)
{
    timer_t timer;
    struct sigevent events[] = {{.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN},
                                {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notify}};
    signal(SIGRTMIN, count);
    for (int i = 0; i < 2; i++) {
        assert(timer_create(CLOCK_PROCESS_CPUTIME_ID, &events[i], &timer) == 0);
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 10000000}, NULL);
        while (handled == i)
            continue;
    }
    work();
    assert(handled == 2);
}

static void every_signal_handled(void)
{
    for (int number = 1; number < NSIG; number++) {
        sighandler_t old = signal(number, count);
        assert(old == SIG_DFL || old == SIG_IGN || old == SIG_ERR);
    }
    work();
    assert(handled == 0);
    raise(SIGURG);
    assert(handled == 1);
}

static void every_signal_blocked(void)
{
    sigset_t all, seen;
    struct signalfd_siginfo info;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    int signals = signalfd(-1, &all, SFD_NONBLOCK);
    work();
    sigprocmask(SIG_SETMASK, NULL, &seen);
    for (int number = 1; number < NSIG; number++)
        if (number != SIGKILL && number != SIGSTOP)
            assert(sigismember(&seen, number) == sigismember(&all, number));
    assert(read(signals, &info, sizeof info) < 0);
    raise(SIGURG);
    assert(read(signals, &info, sizeof info) > 0 && info.ssi_signo == SIGURG);
}

/* With pages beneath it that cannot be touched. */
static void add_alternate_stack(size_t size)
{
    const size_t guard = 1 << 16;
    stack_t old;
    stack = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack += guard, stack_size = size, PROT_READ | PROT_WRITE);
    assert(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = size}, &old) == 0);
    assert(old.ss_flags == SS_DISABLE);
    assert(sigaltstack(NULL, &old) == 0 && old.ss_sp == stack && old.ss_size == size);
}

static void open_page(int number, siginfo_t *info, void *context)
{
    assert(info->si_addr == page && (uintptr_t)&number - (uintptr_t)stack < stack_size);
    for (volatile int i = 0; i < 1000000; i++)
        continue;
    mprotect(page, 1, PROT_READ | PROT_WRITE);
    handled++;
}

/* Its unwind table sends an unwinder to an address that cannot be read, or to no instruction. */
#define MISLEADING(name, bytes)                                                                    \
    FRAME static void name(void)                                                                   \
    {                                                                                              \
        __asm__ volatile(".cfi_remember_state\n.cfi_escape " bytes);                               \
        for (int i = 0; i < 3000000; i++)                                                          \
            __asm__ volatile("");                                                                  \
        __asm__ volatile(".cfi_restore_state");                                                    \
    }
MISLEADING(wild_pointer, "0x0f, 2, 0x38, 0x06")
MISLEADING(bad_opcode, "0x0f, 1, 0x02")

static void faults(void)
{
    add_alternate_stack(8192);
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct sigaction action = {.sa_sigaction = open_page, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, NULL);
    int rounds = 0;
    FOR_SECONDS(0.4)
    {
        mprotect(page, 1, PROT_NONE);
        *(volatile char *)page = 1;
        assert(handled == ++rounds);
        wild_pointer();
        bad_opcode();
    }
    work();
}

static void faults_blocked(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    FOR_SECONDS(0.1)
    wild_pointer();
    work();
}

static void faults_ignored(void)
{
    signal(SIGSEGV, SIG_IGN);
    FOR_SECONDS(0.1)
    wild_pointer();
    work();
}

static void alternate_stacks(void)
{
    stack_t old;
    add_alternate_stack(8192);
    work();
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    munmap(stack, stack_size);
    assert(sigaltstack(NULL, &old) == 0 && old.ss_flags == SS_DISABLE);
#ifdef __x86_64__
    add_alternate_stack(2048);
#endif
    work();
}

static void clean_up(void *unused)
{
    handled++;
}

static void *await_cancelling(void *spins)
{
    pthread_cleanup_push(clean_up, NULL);
    pthread_setcanceltype(spins ? PTHREAD_CANCEL_ASYNCHRONOUS : PTHREAD_CANCEL_DEFERRED, NULL);
    for (;;)
        if (!spins)
            pause();
    pthread_cleanup_pop(0);
}

static void cancelling(void)
{
    for (long i = 0; i < 20; i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, NULL, await_cancelling, (void *)(i % 2));
        usleep(3000);
        assert(setuid(getuid()) == 0); /* which signals every thread too */
        pthread_cancel(thread);
        pthread_join(thread, &result);
        assert(result == PTHREAD_CANCELED && handled == i + 1);
    }
    work();
}

static void error_number(void)
{
    errno = EDOM;
    work();
    assert(errno == EDOM);
}

int main(int argc, char **argv)
{
#define RUN(name)                                                                                  \
    if (!strcmp(argv[1], #name))                                                                   \
    return name(), 0
    RUN(cpu_timers);
    RUN(posix_timers);
    RUN(every_signal_handled);
    RUN(every_signal_blocked);
    RUN(faults);
    RUN(faults_blocked);
    RUN(faults_ignored);
    RUN(alternate_stacks);
    RUN(cancelling);
    RUN(error_number);
    return 2;
}
