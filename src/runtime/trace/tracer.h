/* How the tracer's files use each other. Nearly all of this may run inside a signal handler. */
#ifndef CALLVIZ_RUNTIME_TRACE_TRACER_H
#define CALLVIZ_RUNTIME_TRACE_TRACER_H

#include "runtime/trace/records.h"

#include <signal.h>
#include <time.h>

#define CV_EXPORT __attribute__((visibility("default")))
/* Weak, so that a static link may take the C library's own where it must. */
#define CV_INTERPOSE __attribute__((visibility("default"), weak))

#pragma GCC visibility push(hidden)

/* hooks.c */

typedef struct {
    cv_recorder *recorder;
    volatile bool busy;        /* the recorder is being changed */
    _Atomic uint64_t deferred; /* a bit for each signal that waits for that to end */
} cv_tracer_locals;

extern _Thread_local cv_tracer_locals cv_tracer_local __attribute__((tls_model("initial-exec")));

/* Puts a call on the stack without counting it. */
bool cv_tracer_resume_call(cv_recorder *recorder, const cv_traced_frame *frame);
/* End the calls that longjmp or an exception abandons for the frame at `position`. */
void cv_tracer_jump_to(uintptr_t position);
void cv_tracer_unwind_to(uintptr_t position);
/* Ends the calls inlined in that frame, from the first that was entered inside the try block. */
void cv_tracer_catch(bool (*is_inside_try)(uintptr_t site));
/* The ticks that one hook takes. */
int64_t cv_tracer_measure_hooks(void);

/* clock.c */

extern bool cv_tracer_has_usual_clock;

void cv_tracer_start_clock(void);
/* The time since then, in both units. */
void cv_tracer_elapsed(int64_t *ticks, int64_t *nanoseconds);
int64_t cv_tracer_nanoseconds(clockid_t clock);

static inline int64_t cv_tracer_usual_ticks(void)
{
#ifdef __x86_64__
    return (int64_t)__builtin_ia32_rdtsc();
#else
    return cv_tracer_nanoseconds(CLOCK_MONOTONIC);
#endif
}

static inline int64_t cv_tracer_ticks(void)
{
    return cv_tracer_has_usual_clock ? cv_tracer_usual_ticks()
                                     : cv_tracer_nanoseconds(CLOCK_MONOTONIC);
}

/* threads.c */

/* Gives this thread a recorder, first starting the tracer if need be. NULL without memory. */
cv_recorder *cv_tracer_attach(void);
cv_recorder *cv_tracer_recorders(void);
/* Whether an instrumented call has been made, here or before a fork. */
bool cv_tracer_started(void);
/* False in a child of vfork, which shares this memory and must leave it alone. */
bool cv_tracer_owns_process(void);

/* modules.c */

/* Never NULL. */
const cv_traced_module *cv_tracer_find_module(uintptr_t address);
const cv_traced_module *cv_tracer_modules(void);
void cv_tracer_notice_unloading(void);

/* save.c and write.c */

void cv_tracer_prepare_output(void);
void cv_tracer_claim_output(void);
void cv_tracer_fork_output(void);
void cv_tracer_save(void);
/* These add to a string as much as fits in `size`; printf is not safe in a signal handler. */
void cv_tracer_append(char *string, size_t size, const char *more);
void cv_tracer_append_number(char *string, size_t size, uint64_t number);
/* Returns 0, or the errno. */
int cv_tracer_write(int descriptor);

/* signals.c */

void cv_tracer_prepare_signals(void);
void cv_tracer_watch_signals(void);
void cv_tracer_deliver_deferred(void);
/* Blocks every signal, giving the mask that `cv_tracer_unblock` puts back. */
sigset_t cv_tracer_block(void);
void cv_tracer_unblock(const sigset_t *mask);
/* A stack on which to save when the thread's own has overflowed; NULL if it has one already. */
void *cv_tracer_add_signal_stack(void);
void cv_tracer_remove_signal_stack(void *stack);

/* endings.c and jumps.c */

void cv_tracer_watch_endings(void);
void cv_tracer_prepare_jumps(void);

/* interpose.c */

typedef enum {
    CV_NEXT_BEGIN_CATCH,
    CV_NEXT_DAEMON,
    CV_NEXT_DLCLOSE,
    CV_NEXT_END_CATCH,
    CV_NEXT_EXECVE,
    CV_NEXT_EXECVEAT,
    CV_NEXT_EXECVPE,
    CV_NEXT_EXIT,
    CV_NEXT_FEXECVE,
    CV_NEXT_GET_CFA,
    CV_NEXT_GET_HANDLER_TABLE,
    CV_NEXT_GET_REGION_START,
    CV_NEXT_GET_REGISTER,
    CV_NEXT_LONGJMP,
    CV_NEXT_LONGJMP_CHK,
    CV_NEXT_SET_IP,
    CV_NEXT_SIGACTION,
    CV_NEXT_SIGLONGJMP,
    CV_NEXT_SIGNAL,
    CV_NEXT_SYSV_SIGNAL,
    CV_NEXT_COUNT,
} cv_next_function;

typedef void (*cv_any_function)(void);

void cv_tracer_find_next_functions(void);
/* The function that ours hides. NULL in a static executable, or if its library is not loaded. */
cv_any_function cv_tracer_next(cv_next_function which);
/* The same, as the library that holds `code` would find it. */
cv_any_function cv_tracer_next_for(cv_next_function which, const void *code);
/* For a function that we interpose, since that library might find ours: it is taken from wherever
 * the library finds `neighbour`. */
cv_any_function cv_tracer_next_beside(cv_next_function which, cv_next_function neighbour,
                                      const void *code);

#define CV_NEXT(which, function) ((__typeof__(&(function)))cv_tracer_next(which))

#pragma GCC visibility pop

#endif
