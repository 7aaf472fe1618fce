/* At -O3, both static functions become .constprop clones. */
volatile long sink;
struct big {
    long a, b[9];
};
static __attribute__((noinline)) void plain(long n, int k)
{
    for (long i = 0; i < n; i++)
        sink += i * k;
}
static __attribute__((noinline)) void both(struct big *p, int k)
{
    for (long i = 0; i < p->a; i++)
        sink += i * k;
}
int main(int c, char **v)
{
    struct big b = {100000 * c};
    for (int k = 0; k < 1000; k++) {
        plain(b.a, 3);
        both(&b, 5);
        both(&b, 5);
    }
    return 0;
}
