/* The program behind the samples in ../cpus. Its call counts follow from the source. */
#include <setjmp.h>

#define KEEP __attribute__((noinline, noclone, used))

static volatile long sink;
static jmp_buf back;

static KEEP void hot(void)
{
    for (long i = 0; i < 10000000; i++)
        sink += i;
}

KEEP int fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static KEEP __attribute__((noreturn)) void leave(void)
{
    longjmp(back, 1);
}

static void (*volatile pointer)(void) = leave;

/* Each of these ends with a call. Across the paddings, some return address is rounded to the first
 * byte of the function that follows, which never runs. */
#define ENDING(name, padding, call)                                                                \
    static KEEP void name(void)                                                                    \
    {                                                                                              \
        __asm__ volatile(".balign 16\n.rept " #padding "\n" NOP "\n.endr");                        \
        call();                                                                                    \
        __builtin_unreachable();                                                                   \
    }                                                                                              \
    static KEEP void never_##name(void)                                                            \
    {                                                                                              \
        sink = padding;                                                                            \
    }
#ifdef __s390__
#define NOP "nopr %r0"
#else
#define NOP "nop"
#endif
#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define DEFINE(n) ENDING(direct_##n, n, leave) ENDING(indirect_##n, n, pointer)
#define CALL(n)                                                                                    \
    if (!setjmp(back))                                                                             \
        direct_##n();                                                                              \
    if (!setjmp(back))                                                                             \
        indirect_##n();

EACH(DEFINE)

int main(void)
{
    for (int i = 0; i < 20; i++)
        hot();
    EACH(CALL)
    return fib(10) != 55;
}
