/* Three named threads with unequal work. Two of them share is_prime, which "primes" calls on far
 * more numbers than "twins" does. */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/prctl.h>

typedef struct {
    const char *name;
    unsigned (*count)(unsigned limit);
    unsigned limit;
} job;

static bool is_prime(unsigned n)
{
    for (unsigned divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0)
            return false;
    return n > 1;
}

static unsigned count_primes(unsigned limit)
{
    unsigned count = 0;
    for (unsigned n = 0; n < limit; n++)
        count += is_prime(n);
    return count;
}

static unsigned count_twins(unsigned limit)
{
    unsigned count = 0;
    for (unsigned n = 0; n < limit; n++)
        count += is_prime(n) && is_prime(n + 2);
    return count;
}

static unsigned collatz_steps(unsigned long long n)
{
    unsigned steps = 0;
    for (; n > 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

static unsigned count_long_chains(unsigned limit)
{
    unsigned count = 0;
    for (unsigned n = 1; n < limit; n++)
        count += collatz_steps(n) > 300;
    return count;
}

static void *work(void *argument)
{
    const job *task = argument;
    prctl(PR_SET_NAME, task->name);
    printf("%s: %u below %u\n", task->name, task->count(task->limit), task->limit);
    return NULL;
}

int main(void)
{
    enum { JOBS = 3 };
    job jobs[JOBS] = {{"primes", count_primes, 7000000},
                      {"twins", count_twins, 3000000},
                      {"chains", count_long_chains, 3000000}};
    pthread_t threads[JOBS];
    for (int i = 0; i < JOBS; i++)
        if (pthread_create(&threads[i], NULL, work, &jobs[i]) != 0)
            return 1;
    for (int i = 0; i < JOBS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
