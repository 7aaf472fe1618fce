/* The runtime's alternate signal stacks, which the program does not see. */
#include "runtime/core/runtime.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    GUARD_SIZE = 64 << 10,
    /* The kernel accepts a smaller one, which its own signal frame may then overflow. */
    LEAST_USABLE_SIZE = 5 << 10,
};

/* Mapping a stack costs about as much as starting a thread. */
static char *_Atomic spares[16];

static CV_THREAD_LOCAL char *own;
/* What the program is shown while the kernel has `own`. */
static CV_THREAD_LOCAL stack_t shown;

char *cv_runtime_allocate_signal_stack(void)
{
    char *memory;
    for (size_t i = 0; i < sizeof spares / sizeof *spares; i++)
        if (spares[i] && (memory = atomic_exchange(&spares[i], NULL)))
            return memory;
    if (!(memory = cv_runtime_map(GUARD_SIZE + CV_SIGNAL_STACK_SIZE)))
        return NULL;
    mprotect(memory, GUARD_SIZE, PROT_NONE);
    return memory + GUARD_SIZE;
}

void cv_runtime_free_signal_stack(char *stack)
{
    for (size_t i = 0; stack && i < sizeof spares / sizeof *spares; i++)
        stack = atomic_exchange(&spares[i], stack);
    if (stack)
        munmap(stack - GUARD_SIZE, GUARD_SIZE + CV_SIGNAL_STACK_SIZE);
}

int cv_runtime_kernel_stack(const stack_t *stack, stack_t *old)
{
    return (int)syscall(SYS_sigaltstack, stack, old);
}

static void replace_if_unusable(void)
{
    stack_t current;
    if (!own || cv_runtime_kernel_stack(NULL, &current) != 0 ||
        current.ss_size >= LEAST_USABLE_SIZE)
        return;
    shown = current;
    cv_runtime_kernel_stack(&(stack_t){.ss_sp = own, .ss_size = CV_SIGNAL_STACK_SIZE}, NULL);
}

void cv_runtime_adopt_signal_stack(char *stack)
{
    own = stack;
    replace_if_unusable();
}

void cv_runtime_drop_signal_stack(void)
{
    stack_t current;
    if (!own || cv_runtime_kernel_stack(NULL, &current) != 0)
        return;
    if (current.ss_sp != own || cv_runtime_kernel_stack(&shown, NULL) == 0)
        cv_runtime_free_signal_stack(own);
    own = NULL;
}

char *cv_runtime_signal_stack(void)
{
    return own;
}

CV_INTERPOSE int sigaltstack(const stack_t *restrict ss, stack_t *restrict oss)
{
    int result = cv_runtime_kernel_stack(ss, oss);
    if (result == 0 && oss && own && oss->ss_sp == own)
        *oss = shown;
    if (result == 0 && ss)
        replace_if_unusable();
    return result;
}
