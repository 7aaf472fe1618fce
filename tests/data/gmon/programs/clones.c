/* At -O2, by_isra becomes by_isra.isra.0, and has_cold's loop moves to has_cold.cold. */
#include <stdlib.h>
volatile long sink;
struct big {
    long a, b[9];
};
#define NI __attribute__((noinline))
#define BURN(n)                                                                                    \
    for (long i = 0; i < (n); i++)                                                                 \
    sink += i
static NI long by_isra(struct big *p)
{
    BURN(p->a);
    return sink;
}
NI void idle_a(void)
{
    sink = 1;
}
static __attribute__((noinline, cold)) void rare(void)
{
    sink++;
}
NI void has_cold(int x)
{
    if (x) {
        rare();
        BURN(100000);
        rare();
    }
    sink++;
}
int main(int c, char **v)
{
    struct big b = {100000 * c};
    for (int k = 0; k < 1000; k++) {
        by_isra(&b);
        has_cold(c);
    }
    return 0;
}
