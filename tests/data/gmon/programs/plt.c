/* gcc -O1 -fno-builtin -pg: samples land in PLT stubs; time inside libc is not sampled. */
#include <stdlib.h>
int main(void)
{
    long s = 0;
    for (long i = 0; i < 60000000; i++)
        s += labs(i);
    return s == 1;
}
