/* For some PAD in 0..15, caller()'s return address is the first byte of never(). */
#include <stdlib.h>
__attribute__((noinline, noreturn)) void die(void)
{
    exit(0);
}
__attribute__((noinline)) void caller(void)
{
    __asm__ volatile(".fill %c0,1,0x90" ::"i"(PAD));
    die();
}
__attribute__((noinline)) void never(void)
{
    __asm__ volatile("nop");
}
int main(void)
{
    void (*volatile p)(void) = caller;
    p();
}
