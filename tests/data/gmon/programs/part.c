/* gcc -O2 -pg: guarded() is split, the loop lives in guarded.part.0. */
#include <stdio.h>
volatile long sink;
void guarded(long n)
{
    if (__builtin_expect(n <= 0, 1))
        return;
    for (long i = 0; i < n; i++) {
        sink += i;
        if (sink == -1) {
            puts("a");
            printf("%ld\n", i);
            puts("b");
            printf("%ld %ld\n", n, i);
            puts("c");
            puts("d");
        }
    }
}
__attribute__((noinline)) void one(long n)
{
    guarded(n);
    sink++;
}
__attribute__((noinline)) void two(long n)
{
    guarded(n + 1);
    sink++;
}
int main(int c, char **v)
{
    for (int k = 0; k < 500; k++) {
        one(100000 * c);
        two(100000 * c);
    }
    return 0;
}
