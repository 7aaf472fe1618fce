/* All that depends on the processor. */
#include "runtime/sample/sampler.h"

#ifdef __x86_64__
#define PROGRAM_COUNTER gregs[REG_RIP]
#define STACK_POINTER gregs[REG_RSP]
#define SWITCH_AND_CALL                                                                            \
    "push %rbp\n"                                                                                  \
    ".cfi_def_cfa_offset 16\n"                                                                     \
    ".cfi_offset %rbp, -16\n"                                                                      \
    "mov %rsp, %rbp\n"                                                                             \
    ".cfi_def_cfa_register %rbp\n"                                                                 \
    "mov %rdx, %rsp\n"                                                                             \
    "call *%rsi\n"                                                                                 \
    "leave\n"                                                                                      \
    "ret\n"
#else
#define PROGRAM_COUNTER pc
#define STACK_POINTER sp
#define SWITCH_AND_CALL                                                                            \
    "stp x29, x30, [sp, -16]!\n"                                                                   \
    "mov x29, sp\n"                                                                                \
    ".cfi_def_cfa x29, 16\n"                                                                       \
    ".cfi_offset x29, -16\n"                                                                       \
    ".cfi_offset x30, -8\n"                                                                        \
    "mov sp, x2\n"                                                                                 \
    "blr x1\n"                                                                                     \
    "mov sp, x29\n"                                                                                \
    "ldp x29, x30, [sp], 16\n"                                                                     \
    "ret\n"
#endif

__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl cv_sampler_call_on_stack\n"
        ".hidden cv_sampler_call_on_stack\n"
        "cv_sampler_call_on_stack:\n"
        ".cfi_startproc\n" SWITCH_AND_CALL ".cfi_endproc\n"
        ".popsection");

uintptr_t cv_sampler_program_counter(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.PROGRAM_COUNTER;
}

uintptr_t cv_sampler_stack_pointer(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.STACK_POINTER;
}
