/* Programs whose true CPU times are plain to see. The first argument chooses one. */
#include "burn.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

static char *self, **arguments;
static volatile long sink;

FRAME static void work(double seconds)
{
    BURN(seconds);
}

#define CALLER(name)                                                                               \
    FRAME static void name(double seconds)                                                         \
    {                                                                                              \
        work(seconds);                                                                             \
    }
CALLER(light)
CALLER(heavy)

static void await_children(void)
{
    while (wait(NULL) > 0)
        continue;
}

static void run_thread(void *(*routine)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, routine, NULL);
    pthread_join(thread, NULL);
}

FRAME static void count_up(long count)
{
    while (count--)
        sink++;
}

FRAME static void often(void)
{
    count_up(20000);
}

FRAME static void once(void)
{
    count_up(20000L * 999 * 9);
}

/* Prints how long each caller took, as the processor's speed may vary. */
FRAME static void skewed(void)
{
    double seconds[2] = {0};
    FOR_SECONDS(0.5)
    {
        double start = cpu_seconds();
        for (int i = 0; i < 999; i++)
            often();
        double middle = cpu_seconds();
        once();
        seconds[0] += middle - start;
        seconds[1] += cpu_seconds() - middle;
    }
    printf("%f %f\n", seconds[0], seconds[1]);
}

FRAME static int compare(const void *a, const void *b)
{
    BURN(0.1);
    return *(const int *)a - *(const int *)b;
}

FRAME static void sorts(void)
{
    for (int i = 0; i < 3; i++)
        qsort((int[]){2, 1}, 2, sizeof(int), compare);
    light(0.1);
}

FRAME static void *brief(void *unused)
{
    heavy(0.001);
    return unused;
}

FRAME static void brief_threads(void)
{
    for (int i = 0; i < 1000; i++)
        run_thread(brief);
    light(0.1);
}

FRAME static void brief_processes(void)
{
    for (int i = 0; i < 1000; i++) {
        if (fork() == 0) {
            brief(NULL);
            _exit(0);
        }
        wait(NULL);
    }
    light(0.1);
}

static void *idle(void *unused)
{
    return unused;
}

FRAME static void *named(void *unused)
{
    pthread_setname_np(pthread_self(), "named");
    printf("%d\n", gettid());
    heavy(0.3);
    return unused;
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

FRAME static void crowd(void)
{
    for (int i = 0; i < 1000; i++)
        run_thread(idle);
    long before = peak_kilobytes();
    for (int i = 0; i < atoi(arguments[0]); i++)
        run_thread(idle);
    printf("%ld\n", peak_kilobytes() - before);
    run_thread(named);
}

FRAME static void *deaf(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    work(0.1);
    return unused;
}

FRAME static int standard(void *unused)
{
    work(0.1);
    return 42;
}

static pthread_barrier_t barrier;

FRAME static void *stayer(void *unused)
{
    pthread_setname_np(pthread_self(), "stayer");
    work(0.1);
    pthread_barrier_wait(&barrier);
    while (!unused)
        pause();
    return NULL;
}

FRAME static void threads(void)
{
    thrd_t c11;
    pthread_t posix;
    int result;
    run_thread(named);
    run_thread(deaf);
    thrd_create(&c11, standard, NULL);
    thrd_join(c11, &result);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&posix, NULL, stayer, NULL);
    pthread_barrier_wait(&barrier);
    exit(result != 42);
}

FRAME static void parallel(void)
{
#pragma omp parallel num_threads(3)
    heavy(0.1);
}

FRAME static void child(void)
{
    heavy(0.1);
}

FRAME static void children(void)
{
    char *command[] = {self, "child", NULL}, line[4200];
    light(0.1);
    if (fork() == 0)
        child(), exit(0);
    if (vfork() == 0)
        _exit(execv(self, command));
    posix_spawn(&(pid_t){0}, self, NULL, NULL, command, environ);
    snprintf(line, sizeof line, "exec '%s' child", self);
    sink = system(line);
    await_children();
    execv("/no/such/program", command);
    light(0.1);
    execv(self, command);
}

/* Each is closed before the next is opened, so they come to lie at the same address. */
FRAME static void plugins(void)
{
    for (char **path = arguments; *path; path++) {
        void *plugin = dlopen(*path, RTLD_NOW);
        ((void (*)(double))dlsym(plugin, "run"))(0.1);
        dlclose(plugin);
    }
}

FRAME static void descend(int depth, void (*bottom)(double), double seconds)
{
    depth ? descend(depth - 1, bottom, seconds) : bottom(seconds);
}

FRAME static void deep(void)
{
    for (int i = 0; i < 3; i++) {
        descend(atoi(arguments[0]), heavy, 0.12);
        light(0.04);
    }
}

/* One call takes many ticks, and the signal can come only after it. */
FRAME static void populate(void)
{
    const size_t size = 128 << 20;
    munmap(mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), size);
}

FRAME static void kernel(void)
{
    double start = cpu_seconds();
    FOR_SECONDS(0.3)
    populate();
    light(cpu_seconds() - start);
}

FRAME static void vdso(void)
{
    FOR_SECONDS(0.2)
    for (int i = 0; i < 3000000; i++)
        sink = time(NULL) + clock_gettime(CLOCK_MONOTONIC_COARSE, &(struct timespec){0});
}

__attribute__((section("copied"), used, no_instrument_function)) FRAME static void
count_down(long count)
{
    while (count--)
        __asm__ volatile("");
}

FRAME static void jit(void)
{
    extern char __start_copied[], __stop_copied[];
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, __start_copied, (size_t)(__stop_copied - __start_copied));
    __builtin___clear_cache(code, code + 4096);
    FOR_SECONDS(0.2)
    ((void (*)(long))code)(100000000);
    light(0.2);
    printf("%lu\n", (unsigned long)code);
    count_down(0);
}

FRAME _Noreturn static void finale(void)
{
    work(0.1);
    exit(0);
}

/* The call is its last instruction, so the address to which it would return lies outside it. */
FRAME static void last_call(void)
{
    finale();
}

FRAME static void on_signal(int number)
{
    work(0.1);
}

FRAME static void handler(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
}

FRAME static void tiny(void)
{
    __asm__ volatile("");
}

/* Not counted, as glibc drops a call that comes while it counts another thread's. */
__attribute__((no_instrument_function)) static void *sleeper(void *unused)
{
    while (!unused)
        if (sleep(1000))
            _exit(1);
    return NULL;
}

/* For -pg. A thread that sleeps meanwhile must not be woken by the histogram's signal. */
FRAME static void counted(void)
{
    long calls = 0;
    pthread_create(&(pthread_t){0}, NULL, sleeper, NULL);
    FOR_SECONDS(0.3)
    for (int i = 0; i < 3000000; i++, calls++)
        tiny();
    printf("%ld\n", calls);
    fflush(stdout);
    heavy(0.5);
    if (fork() == 0)
        light(0.2), exit(0);
    wait(NULL);
}

int main(int argc, char **argv)
{
#define WORKLOAD(name)                                                                             \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } workloads[] = {
        WORKLOAD(skewed),   WORKLOAD(sorts),   WORKLOAD(brief_threads), WORKLOAD(brief_processes),
        WORKLOAD(crowd),    WORKLOAD(threads), WORKLOAD(parallel),      WORKLOAD(child),
        WORKLOAD(children), WORKLOAD(plugins), WORKLOAD(deep),          WORKLOAD(kernel),
        WORKLOAD(vdso),     WORKLOAD(jit),     WORKLOAD(last_call),     WORKLOAD(handler),
        WORKLOAD(counted),
    };
    self = argv[0];
    arguments = argv + 2;
    for (size_t i = 0; argc > 1 && i < sizeof workloads / sizeof *workloads; i++)
        if (!strcmp(argv[1], workloads[i].name))
            workloads[i].run();
    return 0;
}
