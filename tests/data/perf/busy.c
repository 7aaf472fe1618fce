/* Two threads, inlining and mutual recursion, for fresh recordings. */
#include <pthread.h>
#include <stdlib.h>

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void stir(long i)
{
    sink += (unsigned long)i * 3;
}

static void spin(long rounds)
{
    for (long i = 0; i < rounds; i++)
        stir(i);
}

static void pong(int depth, long rounds);

static void ping(int depth, long rounds)
{
    spin(rounds);
    if (depth > 0)
        pong(depth - 1, rounds);
}

static void pong(int depth, long rounds)
{
    spin(2 * rounds);
    ping(depth, rounds);
}

static void *worker(void *rounds)
{
    spin(4 * *(long *)rounds);
    return NULL;
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? atol(argv[1]) : 1000;
    pthread_t thread;
    pthread_create(&thread, NULL, worker, &rounds);
    ping(3, rounds);
    return pthread_join(thread, NULL);
}
