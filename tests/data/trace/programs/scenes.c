/* Programs whose true call counts are plain to see. The first argument chooses one. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define UNTRACED __attribute__((no_instrument_function))

static char **arguments;
static volatile long sink, handled;
static sigjmp_buf escape;
static pthread_barrier_t barrier;

static void leaf(void)
{
    sink++;
}

static void leaves(int count)
{
    while (count--)
        leaf();
}

static void after(void)
{
    volatile char larger_than_the_frames_jumped_over[4096];
    larger_than_the_frames_jumped_over[0] = 0;
}

static int fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static void counts(void)
{
    errno = EDOM;
    for (int i = 0; i < 10; i++)
        leaves(7);
    sink = fib(15);
    if (errno != EDOM)
        abort();
}

UNTRACED static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void nap(int milliseconds)
{
    usleep(1000 * (unsigned)milliseconds);
}

static void brief(void)
{
    for (int i = 0; i < 4; i++)
        nap(5);
}

static void lengthy(void)
{
    nap(60);
}

static void odd(int n);

static void even(int n)
{
    n ? odd(n - 1) : nap(30);
}

static void odd(int n)
{
    even(n - 1);
}

/* Prints how long each took, as seen from outside. */
static void times(void)
{
    double start = now();
    brief();
    double middle = now();
    lengthy();
    printf("%.9f %.9f\n", middle - start, now() - middle);
}

static void deep(void)
{
    even(40000);
}

/* Six functions that call each other at random, and count each edge for themselves. */
static long tally[6][6];
static unsigned long long state = 1;
static void (*const knots[6])(int);

UNTRACED static void branch(int from, int depth)
{
    for (int i = 0; depth && i < 2; i++) {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        int to = (int)((state >> 33) % 6);
        tally[from][to]++;
        knots[to](depth - 1);
    }
}

#define KNOT(n)                                                                                    \
    static void knot##n(int depth)                                                                 \
    {                                                                                              \
        branch(n, depth);                                                                          \
    }
KNOT(0)
KNOT(1) KNOT(2) KNOT(3) KNOT(4)
    KNOT(5) static void (*const knots[6])(int) = {knot0, knot1, knot2, knot3, knot4, knot5};

static void *beside(void *unused)
{
    leaves(3);
    return unused;
}

static void wide(void)
{
    pthread_t thread;
    double start = now();
    lengthy();
    double middle = now();
    knot0(atoi(arguments[0]));
    double end = now();
    brief();
    printf("%.9f %.9f\n", now() - end, middle - start);
    for (int i = 0; i < 36; i++)
        printf("%ld ", tally[i / 6][i % 6]);
    pthread_create(&thread, NULL, beside, NULL);
    pthread_join(thread, NULL);
}

static void *worker(void *unused)
{
    leaves(1000);
    pthread_exit(unused);
}

static void *stayer(void *unused)
{
    pthread_setname_np(pthread_self(), "stayer");
    leaves(5);
    pthread_barrier_wait(&barrier);
    while (!unused)
        pause();
    return NULL;
}

static void *spinner(void *unused)
{
    pthread_barrier_wait(&barrier);
    while (!unused)
        sink = fib(5);
    return NULL;
}

static void threads(void)
{
    pthread_t ids[4];
    pthread_barrier_init(&barrier, NULL, 3);
    pthread_create(&ids[0], NULL, stayer, NULL);
    for (int i = 0; i < 4; i++)
        pthread_create(&ids[i], NULL, worker, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(ids[i], NULL);
    pthread_create(&ids[0], NULL, spinner, NULL);
    pthread_barrier_wait(&barrier);
    nap(20);
}

static void crowd(void)
{
    for (int i = 0; i < 300; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, beside, NULL);
        pthread_join(thread, NULL);
    }
}

static void forks(void)
{
    leaves(100);
    if (fork() == 0) {
        leaves(20);
        _exit(0);
    }
    if (fork() == 0)
        _exit(execlp("true", "true", (char *)NULL));
    if (vfork() == 0)
        _exit(0);
    while (wait(NULL) > 0)
        continue;
    leaves(3);
}

static void execs(void)
{
    leaves(100);
    execl("/no/such/program", "missing", (char *)NULL);
    leaves(1);
    execlp(arguments[-2], arguments[-2], "counts", (char *)NULL);
}

static void spawns(void)
{
    char command[4200];
    snprintf(command, sizeof command, "%s counts; %s counts", arguments[-2], arguments[-2]);
    sink = system(command);
}

static int overflow(int n)
{
    volatile char padding[1024];
    padding[0] = (char)n;
    return sink < 0 ? 0 : overflow(n + 1) + padding[0];
}

static void noted(int number)
{
    (void)number;
    handled++;
}

static void reraised(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void end(const char *how)
{
    if (!strcmp(how, "exit"))
        exit(7);
    if (!strcmp(how, "_exit"))
        _exit(7);
    if (!strcmp(how, "quick_exit"))
        quick_exit(7);
    if (!strcmp(how, "handled abort"))
        signal(SIGABRT, noted);
    if (strstr(how, "abort"))
        abort();
    if (!strcmp(how, "null"))
        *(volatile int *)(sink - sink) = 0;
    if (!strcmp(how, "overflow"))
        overflow(0);
    if (!strcmp(how, "reraise"))
        signal(SIGTERM, reraised);
    if (!strcmp(how, "once")) {
        sigaction(SIGTERM, &(struct sigaction){.sa_handler = noted, .sa_flags = SA_RESETHAND}, 0);
        raise(SIGTERM);
    }
    raise(atoi(how) ? atoi(how) : SIGTERM);
}

static void ending(void)
{
    leaves(9);
    end(arguments[0]);
}

static void actions(void)
{
    struct sigaction old;
    sigaction(SIGTERM, NULL, &old);
    int right = old.sa_handler == SIG_DFL && signal(SIGTERM, noted) == SIG_DFL;
    raise(SIGTERM);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = SIG_IGN}, &old);
    raise(SIGTERM);
    exit(!(right && old.sa_handler == noted && !(old.sa_flags & SA_SIGINFO) && handled == 1));
}

static void on_alarm(int number)
{
    (void)number;
    after();
    if (++handled % 2 == 0 && arguments[0])
        siglongjmp(escape, 1);
}

/* Most of these signals land inside a hook. */
static void storm(void)
{
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_ONSTACK}, NULL);
    if (!sigsetjmp(escape, 1))
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (handled < 200)
        leaf();
    signal(SIGALRM, SIG_IGN);
    printf("%ld %ld\n", handled, sink);
}

static void dive(int depth)
{
    depth ? dive(depth - 1) : siglongjmp(escape, 1);
}

static void plunge(void)
{
    dive(2);
}

static void jumps(void)
{
    for (volatile int i = 0; i < 5; i++) {
        if (!sigsetjmp(escape, 0))
            plunge();
        after();
    }
}

static void waits(void)
{
    leaves(4);
    raise(SIGUSR2);
    puts("saved");
    fflush(stdout);
    getchar();
    leaves(2);
}

#ifndef STATIC
/* Each is closed before the next is opened, so they come to lie at the same address. */
static void plugins(void)
{
    for (char **path = arguments; *path; path++) {
        void *plugin = dlopen(*path, RTLD_NOW);
        ((void (*)(void))dlsym(plugin, "run"))();
        dlclose(plugin);
    }
}
#endif

int main(int argc, char **argv)
{
#define SCENE(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        SCENE(counts),  SCENE(times), SCENE(deep),  SCENE(wide),   SCENE(threads),
        SCENE(crowd),   SCENE(forks), SCENE(execs), SCENE(spawns), SCENE(ending),
        SCENE(actions), SCENE(storm), SCENE(jumps), SCENE(waits),
#ifndef STATIC
        SCENE(plugins),
#endif
    };
    arguments = argv + 2;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (!strcmp(argv[1], scenes[i].name))
            scenes[i].play();
    return 0;
}
