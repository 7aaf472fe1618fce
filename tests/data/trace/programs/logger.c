/* Home-made hooks, in the style that $STYLE names, and a program for them to log. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((no_instrument_function)) static void note(int exit, void *function, void *caller)
{
    static long clock = 1700000000;
    const char *style = getenv("STYLE");
    if (!strcmp(style, "words"))
        printf("%s: %p, from %p\n", exit ? "EXIT" : "ENTER", function, caller);
    else if (!strcmp(style, "hooks"))
        printf("__cyg_profile_func_%s: func = %p, called by = %p\n", exit ? "exit" : "enter",
               function, caller);
    else if (!strcmp(style, "pvtrace"))
        printf("%c%p\n", exit ? 'X' : 'E', function);
    else if (!strcmp(style, "bare"))
        printf("%c %p\n", exit ? 'x' : 'e', function);
    else if (!strcmp(style, "callers"))
        printf("%c %p %p\n", exit ? 'x' : 'e', function, caller);
    else
        printf("%c %p %p %ld\n", exit ? 'x' : 'e', function, caller, clock++);
}

__attribute__((no_instrument_function)) void __cyg_profile_func_enter(void *function, void *caller)
{
    note(0, function, caller);
}

__attribute__((no_instrument_function)) void __cyg_profile_func_exit(void *function, void *caller)
{
    note(1, function, caller);
}

static jmp_buf escape;

static void leaf(void)
{
    printf("no line end, ");
}

static void twig(void)
{
    puts("a value 0x1234");
    leaf();
    leaf();
}

static void jumper(void)
{
    longjmp(escape, 1);
}

static void quitter(void)
{
    exit(0);
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; i < 3; i++)
        twig();
    if (argc > 1 && !setjmp(escape))
        jumper();
    leaf();
    if (argc > 1)
        quitter();
    return 0;
}
