/* longjmp, which ends calls without their exit hooks. */
#include "runtime/trace/tracer.h"

#include <setjmp.h>
#include <stdlib.h>

/* glibc keeps the stack pointer in a jmp_buf XORed with a secret, and on x86-64 then rotated. Where
 * we cannot read it, the next hook finds out which calls have ended. */
#if defined(__x86_64__) && defined(__LP64__)
enum { POSITION_SLOT = 6, ROTATION = 17 };
#elif defined(__aarch64__) && !defined(__clang__)
enum { POSITION_SLOT = 13, ROTATION = 0 };
#else
enum { POSITION_SLOT = -1, ROTATION = 0 };
#endif

enum { WORD_BITS = 8 * sizeof(uintptr_t) };

typedef void jump_function(struct __jmp_buf_tag *target, int value);

CV_INTERPOSE _Noreturn jump_function __longjmp_chk;

static uintptr_t secret;

static uintptr_t masked_position(const struct __jmp_buf_tag *target)
{
    uintptr_t stored = ((const uintptr_t *)target->__jmpbuf)[POSITION_SLOT];
    return stored >> ROTATION | stored << ((WORD_BITS - ROTATION) % WORD_BITS);
}

__attribute__((noinline)) static void note_secret(const struct __jmp_buf_tag *here)
{
    secret = masked_position(here) ^ (uintptr_t)__builtin_dwarf_cfa();
}

void cv_tracer_prepare_jumps(void)
{
    jmp_buf here;
    if (POSITION_SLOT >= 0 && _setjmp(here) == 0)
        note_secret(here);
}

static _Noreturn void jump(jump_function *next, struct __jmp_buf_tag *target, int value)
{
    cv_tracer_jump_to(POSITION_SLOT >= 0 ? masked_position(target) ^ secret : 0);
#ifdef CV_RUNTIME_ARCHIVE
    /* The one spelling that the archive leaves alone, for a static executable to fall back on. */
    next = next ? next : _longjmp;
#endif
    next(target, value);
    abort();
}

CV_INTERPOSE void longjmp(jmp_buf env, int val)
{
    jump(CV_NEXT(longjmp), env, val);
}

CV_INTERPOSE void siglongjmp(sigjmp_buf env, int val)
{
    jump(CV_NEXT(siglongjmp), env, val);
}

void __longjmp_chk(struct __jmp_buf_tag *target, int value)
{
    jump(CV_NEXT(__longjmp_chk), target, value);
}

#ifndef CV_RUNTIME_ARCHIVE
CV_INTERPOSE void _longjmp(jmp_buf env, int val)
{
    jump(CV_NEXT(longjmp), env, val);
}
#endif
