/* `inlined N`: main holds heavy, which runs 3N rounds, and light, which runs N and calls leaf. */
#include "mix.h"

#include <stdio.h>
#include <stdlib.h>

static volatile unsigned sink;

__attribute__((noinline)) static void leaf(unsigned x)
{
    sink = x;
}

static inline __attribute__((always_inline)) unsigned heavy(long rounds, unsigned x)
{
    for (long i = 0; i < rounds; i++)
        x = mix(x + (unsigned)i);
    return x;
}

static inline __attribute__((always_inline)) unsigned light(long rounds, unsigned x)
{
    for (long i = 0; i < rounds; i++)
        x = mix(x + 3 * (unsigned)i);
    for (volatile int i = 0; i < 1000; i++)
        leaf(x);
    return x;
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? atol(argv[1]) : 1;
    unsigned x = heavy(3 * rounds, 1);
    x = light(rounds, x);
    printf("%u\n", x);
    return 0;
}
