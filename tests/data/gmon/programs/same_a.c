/* With same_b.c: two statics named helper (100 and 300 calls).  Also try -O2 -flto
 * -flto-partition=max. */
volatile long sink;
void from_b(void);
static __attribute__((noinline)) void helper(void)
{
    for (long i = 0; i < 500000; i++)
        sink += i;
}
int main(void)
{
    for (int k = 0; k < 100; k++)
        helper();
    from_b();
    return 0;
}
