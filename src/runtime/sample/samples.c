/* Takes a sample at a bounded cost. A deep stack is dear to unwind, so the thread's later ticks at
 * about that depth reuse its outer frames until they have paid for it. */
#include "runtime/sample/sampler.h"

#include <string.h>

enum { DEEP_UNWINDING_PERCENT = 1, DEPTH_CLASSES = 20, SHALLOWEST_CLASS_BYTES = 4096 };

typedef struct {
    cv_stack_place place;
    int64_t debt; /* in nanoseconds */
} deep_stack;

/* Apart for each doubling of the depth, or the deepest would be charged with the others' ticks. */
static CV_THREAD_LOCAL deep_stack deep_stacks[DEPTH_CLASSES];

void cv_sampler_forget_deep_stacks(void)
{
    memset(deep_stacks, 0, sizeof deep_stacks);
}

static deep_stack *find_deep_stack(const ucontext_t *interrupted)
{
    uintptr_t bytes = cv_runtime_stack_base() - cv_sampler_stack_pointer(interrupted);
    size_t depth_class = 0;
    for (; bytes >= SHALLOWEST_CLASS_BYTES && depth_class < DEPTH_CLASSES - 1; bytes /= 2)
        depth_class++;
    return &deep_stacks[depth_class];
}

void cv_sampler_take_sample(const ucontext_t *interrupted, cv_sample_weight weight)
{
    deep_stack *deep = find_deep_stack(interrupted);
    int64_t start = cv_runtime_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    cv_sampled_stack stack;
    cv_sampler_unwind(&stack, interrupted, deep->debt > 0 ? CV_INNER_FRAMES : UINT32_MAX);
    if (stack.depth <= CV_INNER_FRAMES && stack.end != CV_STACK_AT_LIMIT) {
        cv_sampler_record(&stack, weight, &(cv_stack_place){0});
        return;
    }
    cv_sampler_record(&stack, weight, &deep->place);
    if (stack.end != CV_STACK_AT_LIMIT)
        deep->debt = cv_runtime_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start;
    deep->debt -= weight.nanoseconds * DEEP_UNWINDING_PERCENT / 100;
}
