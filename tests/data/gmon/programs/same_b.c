extern volatile long sink;
static __attribute__((noinline)) void helper(void)
{
    for (long i = 0; i < 500001; i++)
        sink -= i;
}
__attribute__((noinline)) void from_b(void)
{
    for (int k = 0; k < 300; k++)
        helper();
}
