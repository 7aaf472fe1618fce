/* gcc -O1 -pg -pthread: tick() is called 200,000 times from two threads. */
#include <pthread.h>
__attribute__((noinline)) void tick(void)
{
    for (volatile int i = 0; i < 20; i++)
        ;
}
void *run(void *p)
{
    for (int i = 0; i < 100000; i++)
        tick();
    return p;
}
int main(void)
{
    pthread_t t[2];
    for (int i = 0; i < 2; i++)
        pthread_create(t + i, 0, run, 0);
    for (int i = 0; i < 2; i++)
        pthread_join(t[i], 0);
    return 0;
}
