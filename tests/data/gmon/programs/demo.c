/* Recursion (fib), a cycle (ping/pong, pong also calls itself), a static
 * function (spin), an unused one. */
#include <stdio.h>
static volatile unsigned long sink;
static void spin(long n)
{
    while (n--)
        sink += n;
}
int fib(int n)
{
    spin(300);
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}
void pong(int n);
void ping(int n)
{
    for (long i = 0; i < 1000000; i++)
        sink++;
    spin(500000);
    if (n)
        pong(n - 1);
}
void pong(int n)
{
    for (long i = 0; i < 2000000; i++)
        sink++;
    if (n % 5 == 4)
        pong(n - 1);
    else if (n)
        ping(n - 1);
}
void unused(void)
{
    sink = 0;
}
void worker(void)
{
    ping(20);
    pong(10);
}
int main(void)
{
    for (int i = 0; i < 3; i++)
        worker();
    ping(6);
    printf("%d\n", fib(25));
    return 0;
}
