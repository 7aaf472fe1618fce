/* Calls `work` three times, for 30 ms in all, and then ends as the first argument says. */
#include "burn.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define IS(name) (strcmp(how, name) == 0)

static const char *how;

FRAME static void work(void)
{
    BURN(0.01);
}

FRAME static int overflow(int depth)
{
    volatile char frame[1024];
    frame[0] = (char)depth;
    return depth < 0 ? 0 : overflow(depth + 1) + frame[0];
}

static void do_nothing(int number)
{
}

static void raise_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void execute(void)
{
    char *argv[] = {"/bin/sh", "-c", "exit 7", NULL};
    if (IS("execl"))
        execl(argv[0], argv[0], argv[1], argv[2], (char *)NULL);
    if (IS("execvp"))
        execvp("sh", argv);
    if (IS("fexecve"))
        fexecve(open(argv[0], O_RDONLY), argv, environ);
}

static void *end(void *unused)
{
    execute();
    if (IS("exit"))
        exit(7);
    if (IS("_exit"))
        _exit(7);
    if (IS("_Exit"))
        _Exit(7);
    if (IS("quick_exit"))
        quick_exit(7);
    if (IS("pthread_exit"))
        pthread_exit(NULL);
    if (IS("daemon") && daemon(1, 1) == 0)
        _exit(0);
    if (IS("handled abort"))
        signal(SIGABRT, do_nothing);
    if (strstr(how, "abort"))
        abort();
    if (IS("null"))
        *(volatile int *)unused = 0;
    if (IS("overflow"))
        overflow(0);
    if (IS("save signal"))
        raise(SIGURG), raise(SIGKILL);
    if (IS("raised again"))
        signal(SIGTERM, raise_again);
    if (IS("one shot"))
        sysv_signal(SIGTERM, do_nothing), raise(SIGTERM);
    raise(atoi(how) ? atoi(how) : SIGTERM);
    return NULL;
}

/* The second argument may be "thread", to end in another one, or "full", to have no descriptor. */
__attribute__((no_instrument_function)) int main(int argc, char **argv)
{
    pthread_t thread;
    how = argv[1];
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (argc > 2 && !strcmp(argv[2], "full")) {
        int status;
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){20, 20});
        while (dup(STDIN_FILENO) >= 0)
            continue;
        if (fork() != 0) {
            wait(&status);
            work();
            return status != 7 << 8 || write(STDOUT_FILENO, "open", 4) != 4;
        }
    }
    for (int i = 0; i < 3; i++)
        work();
    if (argc > 2 && !strcmp(argv[2], "thread") && pthread_create(&thread, NULL, end, NULL) == 0)
        pthread_join(thread, NULL);
    else
        end(NULL);
    return 0;
}
