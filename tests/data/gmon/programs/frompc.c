/* For some PAD in 0..15, caller()'s return address is rounded down into never(). */
volatile long sink;
__attribute__((noinline)) void leaf(void)
{
    for (int i = 0; i < 10; i++)
        sink++;
}
__attribute__((noinline)) void never(void)
{
    __asm__ volatile(".fill %c0,1,0x90" ::"i"(PAD));
}
__attribute__((noinline)) void caller(void)
{
    leaf();
    __asm__ volatile("");
}
int main(void)
{
    for (int k = 0; k < 1000; k++)
        caller();
    return 0;
}
