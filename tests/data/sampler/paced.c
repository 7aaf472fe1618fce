/* Programs that work to a timer, and others that try the sampler's task clock. */
#include "burn.h"

#include <assert.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FRAME_NANOSECONDS = 20000000 };

static char **arguments;

#define STAGE(name)                                                                                \
    FRAME static void name(double seconds)                                                         \
    {                                                                                              \
        BURN(seconds);                                                                             \
    }
STAGE(input)
STAGE(physics)
STAGE(render)

FRAME static void in_kernel(double seconds)
{
    static char buffer[1 << 18];
    int zeros = open("/dev/zero", O_RDONLY);
    /* Like BURN, it seldom reads the CPU clock. */
    for (double end = cpu_seconds() + seconds, left; (left = end - cpu_seconds()) > 0;)
        for (left += read_clock(CLOCK_MONOTONIC); read_clock(CLOCK_MONOTONIC) < left;)
            assert(read(zeros, buffer, sizeof buffer) > 0);
    close(zeros);
}

/* Three stages of 2 ms, 50 times a second. Prints the CPU time of each. */
static void play(void (*last)(double seconds), int frames)
{
    void (*stages[])(double) = {input, physics, last};
    double used[3] = {0};
    long phase = (long)(read_clock(CLOCK_MONOTONIC) * 1e9) % FRAME_NANOSECONDS;
    while (frames--) {
        /* A late frame is dropped, so that there is a sleep before each on a busy machine too. */
        struct timespec next;
        clock_gettime(CLOCK_MONOTONIC, &next);
        next.tv_nsec += FRAME_NANOSECONDS - (next.tv_nsec - phase + FRAME_NANOSECONDS) % FRAME_NANOSECONDS;
        next.tv_sec += next.tv_nsec / 1000000000;
        next.tv_nsec %= 1000000000;
        assert(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL) == 0);
        for (int i = 0; i < 3; i++) {
            double start = cpu_seconds();
            stages[i](0.002);
            used[i] += cpu_seconds() - start;
        }
    }
    printf("%f %f %f\n", used[0], used[1], used[2]);
}

static void *game(void *unused)
{
    play(render, atoi(arguments[0]));
    return unused;
}

static void *kernel_game(void *unused)
{
    play(in_kernel, 40);
    return unused;
}

static void run_thread(void *(*routine)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, routine, NULL);
    pthread_join(thread, NULL);
}

static void *idle(void *unused)
{
    return unused;
}

static void *game_in_late_thread(void *unused)
{
    for (int i = 0; i < 260; i++)
        run_thread(idle);
    run_thread(game);
    return unused;
}

static void *game_in_child(void *unused)
{
    if (fork() == 0)
        game(NULL), exit(0);
    wait(NULL);
    return unused;
}

static void *steady(void *unused)
{
    double used[2] = {0};
    for (int i = 0; i < 4; i++) {
        double start = cpu_seconds();
        physics(0.1);
        used[0] += cpu_seconds() - start;
        start = cpu_seconds();
        in_kernel(0.05);
        used[1] += cpu_seconds() - start;
    }
    printf("%f %f\n", used[0], used[1]);
    return unused;
}

/* Runs a command that would be killed if it asked for a perf event. */
static void *confine(void *unused)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    assert(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
    execv(arguments[0], arguments);
    abort();
    return unused;
}

static int count_events(void)
{
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[4096]; fgets(line, sizeof line, maps);)
        count += strstr(line, "[perf_event]") != NULL;
    fclose(maps);
    return count;
}

static void *no_traces(void *unused)
{
    run_thread(idle);
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        assert(fcntl(descriptor, F_GETFD) < 0);
    assert(count_events() == 1);
    return unused;
}

/* Much of the time goes on entering a call that any pending signal would cut short. */
static void *polling(void *unused)
{
    FOR_SECONDS(0.5)
    for (int i = 0; i < 1000; i++)
        assert(poll(NULL, 0, 0) == 0);
    assert(count_events() == 1);
    return unused;
}

static void *restless(void *unused)
{
    for (int i = 0; i < 4000; i++)
        usleep(20);
    physics(0.05);
    assert(count_events() == 0);
    return unused;
}

static void set_kernel_mask(uint64_t mask)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

static void *full_queue(void *unused)
{
    setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, 0});
    physics(0.2);
    return unused;
}

static void *exec_while_blocked(void *unused)
{
    set_kernel_mask(UINT64_MAX);
    physics(0.05);
    execle("/proc/self/exe", "paced", "unblock", NULL, (char *[]){NULL});
    abort();
    return unused;
}

static void *unblock(void *unused)
{
    set_kernel_mask(0);
    physics(0.02);
    return unused;
}

int main(int argc, char **argv)
{
    arguments = argv + 2;
#define RUN(name)                                                                                  \
    if (argc > 1 && !strcmp(argv[1], #name))                                                       \
    return name(NULL), 0
    RUN(game);
    RUN(kernel_game);
    RUN(game_in_late_thread);
    RUN(game_in_child);
    RUN(steady);
    RUN(confine);
    RUN(no_traces);
    RUN(polling);
    RUN(restless);
    RUN(full_queue);
    RUN(exec_while_blocked);
    RUN(unblock);
    return 2;
}
