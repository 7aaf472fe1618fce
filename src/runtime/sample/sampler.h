/* How the sampler's files use each other. Nearly all of this may run inside a signal handler. */
#ifndef CALLVIZ_RUNTIME_SAMPLE_SAMPLER_H
#define CALLVIZ_RUNTIME_SAMPLE_SAMPLER_H

#include "runtime/core/runtime.h"

enum { CV_TICK_SIGNAL = __SIGRTMIN };

/* The CPU time that a sample stands for. */
typedef struct {
    int64_t nanoseconds;
    bool is_from_tick;
} cv_sample_weight;

typedef struct {
    uintptr_t address;
    uint32_t module;
} cv_sampled_frame;

enum { CV_INNER_FRAMES = 128, CV_OUTER_FRAMES = 896 };

/* Of a deeper stack than fits, the middle is overwritten: the outer frames are a ring. */
typedef struct {
    cv_sampled_frame frames[CV_INNER_FRAMES + CV_OUTER_FRAMES];
    uint32_t depth;
    enum { CV_STACK_COMPLETE, CV_STACK_BROKEN, CV_STACK_AT_LIMIT } end;
} cv_sampled_stack;

/* Where in `frames` the frame at `level` lies, the innermost being at 0. */
static inline uint32_t cv_sampled_slot(uint32_t level)
{
    return level < CV_INNER_FRAMES ? level
                                   : CV_INNER_FRAMES + (level - CV_INNER_FRAMES) % CV_OUTER_FRAMES;
}

#pragma GCC visibility push(hidden)

extern const char __ehdr_start[], etext[];

static inline bool cv_sampler_is_own_code(uintptr_t address)
{
    return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)etext;
}

/* lifecycle.c */

/* Why it could not start, or NULL. */
const char *cv_sampler_start(const char *folder);

/* ticks.c */

/* Returns the period in nanoseconds, or 0 if the system has no CPU timers. */
int64_t cv_sampler_prepare_ticks(void);
void cv_sampler_take_tick_signal(void);
/* For the calling thread. False if it has no timer. */
bool cv_sampler_start_ticks(void);
void cv_sampler_stop_ticks(void);
/* Keeps the program's signals and the sampler's out of each other's way, as `intercept`. */
bool cv_sampler_make_way(int number, siginfo_t *info, ucontext_t *interrupted);

/* task_clock.c: all for the calling thread */

/* It tries only once, until that is forgotten. */
void cv_sampler_start_task_clock(void);
void cv_sampler_forget_task_clock(void);
/* False if it was not running. */
bool cv_sampler_stop_task_clock(void);
/* Whether it has taken over from the ticks, outside the kernel. */
bool cv_sampler_has_task_clock(void);
/* For every signal: stops it if the thread is switched so often that it costs too much. */
void cv_sampler_limit_task_clock(void);
/* For each of its signals: the nanoseconds that a sample would stand for, or 0 to take none. */
int64_t cv_sampler_count_task_clock(void);
/* As `intercept`. With the queue of signals full, the kernel sends SIGIO instead, which kills. */
bool cv_sampler_catch_lost_signal(int number, const siginfo_t *info);

/* samples.c */

void cv_sampler_take_sample(const ucontext_t *interrupted, cv_sample_weight weight);
void cv_sampler_forget_deep_stacks(void);

/* unwind.c */

void cv_sampler_prepare_unwinder(void);
/* After a fork, which may have caught another thread at work. */
void cv_sampler_reset_unwinder(void);
/* Only for the ticks' handler. */
void cv_sampler_unwind(cv_sampled_stack *stack, const ucontext_t *interrupted, uint32_t limit);
/* As `intercept`. It does not return from a fault in the unwinder. */
bool cv_sampler_catch_fault(int number, siginfo_t *info, ucontext_t *interrupted);

/* profile.c: what has been recorded, under one lock */

/* A stack's place in the call tree. 0 is no frame. */
typedef struct {
    uint32_t innermost;
    uint32_t above_cut; /* the last of the outer frames, if the middle was cut out */
} cv_stack_place;

/* Starts an empty profile. After a fork, the parent's memory is not there to free. */
void cv_sampler_begin_profile(int64_t period);
void cv_sampler_begin_thread(void);
void cv_sampler_end_thread(void);
/* For the ticks' handler: charges this thread's stack, and gives its place. The outer frames of a
 * stack that is CV_STACK_AT_LIMIT are taken from the place that is there already. */
void cv_sampler_record(const cv_sampled_stack *stack, cv_sample_weight weight,
                       cv_stack_place *place);
/* Returns 0, or the errno. */
int cv_sampler_write(int descriptor);

/* machine.c */

uintptr_t cv_sampler_program_counter(const ucontext_t *context);
uintptr_t cv_sampler_stack_pointer(const ucontext_t *context);
/* Calls `work` on the stack that ends at `top`. An unwinder can find its way back. */
void cv_sampler_call_on_stack(void *data, void (*work)(void *data), char *top);

#pragma GCC visibility pop

#endif
