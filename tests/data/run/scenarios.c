/* Ways for a program to live and end. The first argument names one.
 * Every scenario first calls `before` 100 times; the other counts stand at each REPEAT. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REPEAT(count, function)                                                                    \
    for (int i = 0; i < (count); i++)                                                              \
    function()

/* Uses this much CPU time in the function that holds it, however fast or busy the machine is. */
#define BURN(seconds)                                                                              \
    for (clock_t end = clock() + (clock_t)((seconds)*CLOCKS_PER_SEC); clock() < end;)              \
        for (int i = 0; i < 1000000; i++)                                                          \
    sink++

static volatile unsigned long sink;
static volatile sig_atomic_t signals;

void before(void)
{
    sink++;
}

void in_child(void)
{
    sink++;
}

void after(void)
{
    sink++;
}

void light(void)
{
    BURN(0.15);
}

void heavy(void)
{
    BURN(0.45);
}

static void say(const char *line)
{
    puts(line);
    fflush(stdout);
}

static void serve(void)
{
    say("ready");
    for (;;)
        pause();
}

static void count_signal(int number)
{
    (void)number;
    signals++;
}

static void raise_again(int number)
{
    write(STDOUT_FILENO, "handled\n", 8);
    signal(number, SIG_DFL);
    raise(number);
}

static void raise_once_reset(int number)
{
    write(STDOUT_FILENO, "handled\n", 8);
    raise(number);
}

static void leave_at_once(int number)
{
    (void)number;
    _exit(9);
}

static int shut_down_in_order(void)
{
    struct sigaction old;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = count_signal}, &old);
    if (old.sa_handler != SIG_DFL || signal(SIGTERM, count_signal) != SIG_DFL)
        return 99;
    say("ready");
    while (!signals)
        usleep(1000);
    /* Long enough for a second copy of the signal to show. */
    for (int i = 0; i < 20; i++)
        after(), usleep(10000);
    printf("signals: %d\n", (int)signals);
    return 7;
}

static void *churn(void *unused)
{
    for (;;) {
        void *volatile block = malloc(2000 + sink % 5000);
        in_child();
        free(block);
    }
    return unused;
}

static void *churn_in_threads(void)
{
    pthread_t thread;
    for (int i = 0; i < 2; i++)
        pthread_create(&thread, NULL, churn, NULL);
    say("ready");
    return churn(NULL);
}

static void kill_worker(void)
{
    int started[2];
    pipe(started);
    pid_t worker = fork();
    if (worker == 0) {
        REPEAT(10, in_child);
        write(started[1], "!", 1);
        for (;;)
            pause();
    }
    read(started[0], &(char){0}, 1);
    kill(worker, SIGKILL);
    wait(NULL);
}

static unsigned long overflow(unsigned long depth)
{
    volatile char frame[1000] = {0};
    return depth ? overflow(depth + 1) + frame[0] : 0;
}

static void execute(const char *form, char **argv)
{
    char *path = argv[0];
    if (strcmp(form, "execl") == 0)
        execl(path, path, argv[1], (char *)NULL);
    if (strcmp(form, "execlp") == 0)
        execlp(path, path, argv[1], (char *)NULL);
    if (strcmp(form, "execle") == 0)
        execle(path, path, argv[1], (char *)NULL, (char *[]){"WORD=own", NULL});
    if (strcmp(form, "execv") == 0)
        execv(path, argv);
    if (strcmp(form, "execvp") == 0)
        execvp(path, argv);
    if (strcmp(form, "execve") == 0)
        execve(path, argv, environ);
    if (strcmp(form, "execvpe") == 0)
        execvpe(path, argv, environ);
    if (strcmp(form, "fexecve") == 0)
        fexecve(open(path, O_RDONLY), argv, environ);
    if (strcmp(form, "execveat") == 0)
        execveat(AT_FDCWD, path, argv, environ, 0);
}

#define IS(name) (strcmp(argv[1], name) == 0)

static void start_children(char **argv)
{
    if (IS("fork")) {
        for (int child = 0; child < 3; child++) {
            if (fork() == 0) {
                REPEAT(10, in_child);
                child ? exit(0) : _exit(0);
            }
        }
        while (wait(NULL) > 0)
            continue;
    }
    if (IS("busy-child")) {
        if (fork() == 0)
            heavy(), exit(0);
        wait(NULL);
    }
    if (IS("orphan")) {
        if (fork() == 0) {
            usleep(200000);
            REPEAT(10, in_child);
            exit(0);
        }
    }
    if (IS("workers")) {
        if (fork() == 0) {
            setsid();
            REPEAT(10, in_child);
            serve();
        }
        for (;;)
            pause();
    }
    if (IS("daemon")) {
        daemon(0, 1);
        REPEAT(10, in_child);
        serve();
    }
    if (IS("killed-child")) {
        if (fork() == 0)
            raise(SIGKILL);
        wait(NULL);
    }
    if (IS("killed-worker"))
        kill_worker();
    if (IS("idle-child")) {
        if (fork() == 0)
            _exit(0);
        wait(NULL);
    }
    if (IS("system"))
        system(argv[2]);
    if (IS("exec")) {
        execute(argv[2], argv + 3);
        light();
    }
}

static void await_signals(char **argv)
{
    if (IS("serve"))
        serve();
    if (IS("threads"))
        churn_in_threads();
    if (IS("orderly"))
        exit(shut_down_in_order());
    if (IS("reraise"))
        signal(SIGINT, raise_again), serve();
    if (IS("handler-exits"))
        signal(SIGINT, leave_at_once), serve();
    if (IS("one-shot")) {
        struct sigaction action = {.sa_handler = raise_once_reset, .sa_flags = (int)SA_RESETHAND};
        sigaction(SIGINT, &action, NULL);
        serve();
    }
    if (IS("stubborn"))
        signal(SIGTERM, SIG_IGN), serve();
    if (IS("deaf"))
        signal(SIGINT, SIG_IGN), serve();
    if (IS("stopped"))
        raise(SIGSTOP), serve();
}

static void end_abruptly(char **argv)
{
    if (IS("exit"))
        exit((int)strtol(argv[2], NULL, 10));
    if (IS("_exit"))
        _exit(5);
    if (IS("quick_exit"))
        quick_exit(6);
    if (IS("abort"))
        abort();
    if (IS("raise"))
        raise((int)strtol(argv[2], NULL, 10));
    if (IS("overflow"))
        overflow(1);
}

static void use_resources(char **argv)
{
    if (IS("ratio"))
        light(), heavy();
    if (IS("move"))
        chdir(argv[2]), clearenv();
    if (IS("word"))
        light(), say(getenv("WORD"));
    if (IS("library")) {
        static char block[1 << 20];
        void *(*volatile fill)(void *, int, size_t) = memset;
        while (clock() < CLOCKS_PER_SEC * 3 / 10)
            fill(block, 1, sizeof block), fill(block, 2, sizeof block);
    }
    if (IS("kernel")) {
        static char block[1 << 20];
        light();
        for (int zeros = open("/dev/zero", O_RDONLY); clock() < CLOCKS_PER_SEC / 2;)
            read(zeros, block, sizeof block);
    }
    if (IS("memory")) {
        char *volatile block = malloc(200 << 20);
        memset(block, 1, 200 << 20);
        usleep(300000);
        free(block);
    }
    if (IS("prompt")) {
        char line[20];
        say(fgets(line, sizeof line, stdin));
        exit(shut_down_in_order());
    }
    if (IS("drain"))
        say("ready"), getchar();
    if (IS("echo")) {
        for (int c; (c = getchar()) != EOF;)
            putchar(c);
        for (char **argument = argv + 2; *argument; argument++)
            fprintf(stderr, "<%s>", *argument);
    }
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    REPEAT(100, before);
    start_children(argv);
    await_signals(argv);
    end_abruptly(argv);
    use_resources(argv);
    REPEAT(20, after);
    return 0;
}
